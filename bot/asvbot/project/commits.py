"""Works out what to compare: the two commits, and each one's suite."""

import hashlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from asvbot.config.asv_config import AsvConfig, load_config
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.host import seals
from asvbot.host.cache import cache_dir
from asvbot.model import Revision, Side
from asvbot.project import fetching
from asvbot.project.locating import Location
from asvbot.project.pytest_files import TestFiles, find_tests

_CODE = (".py", ".pyx", ".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".rs")


@dataclass(frozen=True)
class Project:
    config: AsvConfig
    repository: Repository
    # `base.commit` is the merge base; settings come from the tip of the base branch.
    base: Revision
    head: Revision
    base_tip: str
    scratch: Path
    # The working tree. `repository` is a copy of its own where head is uncommitted.
    root: Path
    # The commit whose build may be kept for later runs.
    trusted: str
    # Where the suite was fetched from a repository of its own.
    suite: Revision | None

    @property
    def is_uncommitted(self) -> bool:
        """Whether some commit here stands for the working tree."""
        return self.repository.path != self.root

    @property
    def commits(self) -> Mapping[Side, str]:
        return {"base": self.base.commit, "head": self.head.commit}

    @property
    def folders(self) -> list[Path]:
        """What a build reads."""
        return [self.root, self.config.folder, self.repository.path]

    @cached_property
    def packages(self) -> list[str]:
        """The names by which the project's own code is imported."""
        files = [PurePosixPath(path) for path in self.repository.files(self.head.commit)]
        folders = {file.parent for file in files if file.name == "__init__.py"}
        top = PurePosixPath(self.config.repo_subdir or "")
        modules = [file for file in files if file.suffix == ".py"]
        found = (*folders, *modules)
        names = {path.stem for path in found if path.parent in (top, top / "src", top / "python")}
        return sorted((names | {self.config.project}) - sys.stdlib_module_names)

    def has_uncommitted_changes(self) -> bool:
        return (self.root / ".git").exists() and Repository(self.root).has_uncommitted_changes()

    def texts_on_base(self, folder: str) -> dict[str, str]:
        """The files in a folder of the base branch, by name."""
        git, paths = self.repository, self.repository.files(self.base_tip)
        return {
            name: (git.read(self.base_tip, path) or "").removeprefix("\ufeff")
            for path in paths
            if (name := path.removeprefix(f"{folder}/")) != path
        }

    def config_on_base(self) -> AsvConfig:
        """As the base branch has it, if it does. The one in force is the working tree's."""
        path = self.config.path
        if self.config.is_pytest or not path.is_relative_to(self.root):
            return self.config
        text = self.repository.read(self.base_tip, path.relative_to(self.root).as_posix())
        if text:
            (copy := self.scratch / path.name).write_text(text, "utf-8")
            with suppress(UsageError):
                return load_config(copy)
        return self.config

    @cached_property
    def test_files(self) -> Mapping[Side, TestFiles]:
        """For a suite of pytest's."""
        found = {c: find_tests(self.repository, c, self.config) for c in {*self.commits.values()}}
        return {side: found[commit] for side, commit in self.commits.items()}

    @cached_property
    def _test_paths(self) -> set[PurePosixPath]:
        return {path for files in self.test_files.values() for path in files.own}

    def is_in_suite(self, path: str) -> bool:
        if self.config.is_pytest:
            file = PurePosixPath(path)
            return not self._test_paths.isdisjoint((file, *file.parents))
        return (self.root / path).is_relative_to(self.suite_on_disk)

    def checkout(self, side: Side, with_submodules: bool = False) -> Path:
        path = self.scratch / side / "checkout"
        if not path.exists():
            self.repository.check_out(self.commits[side], path)
        if with_submodules and (path / ".gitmodules").exists():
            Repository(path).update_submodules(beside=Repository(self.root))
        return path

    @property
    def suite_on_disk(self) -> Path:
        return (self.config.folder / self.config.benchmark_dir).resolve()

    @cached_property
    def changed_paths(self) -> list[str]:
        return self.repository.changed_paths(self.base.commit, self.head.commit)

    def edits_suite(self) -> bool:
        return any(map(self.is_in_suite, self.changed_paths))

    def config_for_thresholds(self) -> AsvConfig:
        """Head's commits have no say in them."""
        is_edited = any(self.root / path == self.config.path for path in self.changed_paths)
        return self.config_on_base() if is_edited else self.config

    def may_change_suite(self) -> bool:
        """Whether head changes what base's own suite is or reads: all but the project's code."""
        base, suite = self.base.commit, self.suite_on_disk
        if not suite.is_relative_to(self.root):
            return False
        if not self.repository.object_id(f"{base}:{'/'.join(suite.relative_to(self.root).parts)}"):
            return False
        package = self.config.project.lower().replace("-", "_")

        def is_projects_code(path: PurePosixPath) -> bool:
            is_inside = not {package, "src"}.isdisjoint(path.with_suffix("").parts)
            return is_inside and path.suffix in _CODE and not self.is_in_suite(str(path))

        return not all(is_projects_code(PurePosixPath(path)) for path in self.changed_paths)


def open_project(
    location: Location,
    base: str | None,
    head: str | None,
    scratch: Path,
    uncommitted: bool = False,
    rules_from: str | None = None,
    exact: bool = False,
) -> Project:
    """With no `head`, base stands for it."""
    config, repository = location.config, location.repository
    root, base = repository.path, base or _default_base(config, repository)
    head = head or base
    fetching.complete(repository, base, head if repository.find_commit(head) else "HEAD")
    base_tip, head_commit = repository.commit(base), repository.commit(head)
    if uncommitted:
        if head != "HEAD":
            raise UsageError("--uncommitted measures the working tree, so it takes no HEAD.")
        copy = cache_dir() / "uncommitted" / hashlib.sha256(bytes(root)).hexdigest()[:16]
        with seals.kept(copy):
            repository, head_commit = repository.commit_working_tree(copy, scratch / "index")
    merge_base = base_tip if exact else repository.merge_base(base_tip, head_commit)
    if merge_base == head_commit != base_tip:
        raise UsageError(
            f"{head} is already part of {base}, so it changes nothing. "
            "The older commit goes first: asvbot compare BASE HEAD. Or add --exact."
        )
    return Project(
        config,
        repository,
        Revision(
            commit=merge_base, ref=base_tip[:10] if exact else base.removeprefix("refs/heads/")
        ),
        Revision(commit=head_commit, ref=head),
        repository.commit(rules_from) if rules_from else base_tip,
        scratch,
        root,
        trusted=merge_base,
        suite=location.suite,
    )


def _default_base(config: AsvConfig, repository: Repository) -> str:
    if (first := config.branches[0]) and first != "HEAD" and not repository.find_commit(first):
        fetching.complete(repository, first, "HEAD")
    for name in (*config.branches, "origin/HEAD", "main", "master"):
        if name and name != "HEAD" and repository.find_commit(name):
            return name
    if name := fetching.default_branch(repository):
        return name
    raise UsageError("Cannot tell which branch is the base. Name it: asvbot compare BASE")
