"""Works out what to compare: the two commits, and each one's suite."""

import hashlib
import itertools
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from asvbot.config.finding import load_config
from asvbot.config.options import Options
from asvbot.config.pytest_config import PytestConfig
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.host import seals
from asvbot.host.cache import cache_dir
from asvbot.model import Revision, SideName
from asvbot.project import fetching, trees
from asvbot.project.attempts import Attempts
from asvbot.project.checkouts import Checkouts
from asvbot.project.locating import Location
from asvbot.project.packages import is_aside, own_packages
from asvbot.project.pytest_files import TestFiles, find_tests
from asvbot.project.releases import latest_release

NATIVE = (".pyx", ".pxd", ".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".rs", ".f90")
_CODE = (".py", *NATIVE)
_PLAIN = Options()


@dataclass(frozen=True)
class Project:
    config: SuiteConfig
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
    # Head's code may be a stranger's.
    is_guarded: bool = False
    # Nothing is built where wheels are given, so their sources are not fetched.
    needs_submodules: bool = True
    # Where head is the working tree.
    attempts: Attempts | None = None
    # By checkout: the folders whose objects it borrows.
    _borrowed: dict[Path, list[Path]] = field(default_factory=dict)

    @property
    def is_uncommitted(self) -> bool:
        """Whether some commit here stands for the working tree."""
        return self.repository.path != self.root

    @property
    def builds_to_keep(self) -> list[str]:
        """The commits that this run or the next will need again."""
        last = self.attempts and self.attempts.last
        return [self.trusted, last] if last else []

    @property
    def commits(self) -> Mapping[SideName, str]:
        return {"base": self.base.commit, "head": self.head.commit}

    @property
    def folders(self) -> list[Path]:
        """What a build reads."""
        borrowed = {folder for folders in self._borrowed.values() for folder in folders}
        return [self.root, self.config.folder, self.repository.path, *sorted(borrowed)]

    @property
    def subdir(self) -> PurePosixPath:
        """The project's folder in the repository."""
        return PurePosixPath(self.config.repo_subdir or "")

    @cached_property
    def files(self) -> Mapping[SideName, Mapping[str, str]]:
        """Every path, with the id of its content."""
        return {side: self.repository.files(commit) for side, commit in self.commits.items()}

    @cached_property
    def own_packages(self) -> Mapping[SideName, Mapping[str, str]]:
        return {
            side: own_packages(self.repository, commit, self.files[side], self.subdir)
            for side, commit in self.commits.items()
        }

    @cached_property
    def packages(self) -> list[str]:
        """The names by which the project's own code is imported."""
        files = [PurePosixPath(path) for path in self.files["head"]]
        folders = {file.parent for file in files if file.name == "__init__.py"}
        top = self.subdir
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

    def config_on_base(self) -> SuiteConfig:
        return self.config_in(self.base_tip)

    def config_in(self, commit: str) -> SuiteConfig:
        """As that commit has it, if it does. The one in force is the working tree's."""
        path = self.config.path
        if isinstance(self.config, PytestConfig) or not path.is_relative_to(self.root):
            return self.config
        text = self.repository.read(commit, path.relative_to(self.root).as_posix())
        if text:
            (copy := self.scratch / path.name).write_text(text, "utf-8")
            with suppress(UsageError):
                return load_config(copy)
        return self.config

    @cached_property
    def test_files(self) -> Mapping[SideName, TestFiles]:
        """Empty for a suite of asv's."""
        if not isinstance(self.config, PytestConfig):
            return {}
        found = {c: find_tests(self.repository, c, self.config) for c in {*self.commits.values()}}
        return {side: found[commit] for side, commit in self.commits.items()}

    @cached_property
    def _test_paths(self) -> set[PurePosixPath]:
        return {path for files in self.test_files.values() for path in files.own}

    def is_in_suite(self, path: str) -> bool:
        if self.test_files:
            file = PurePosixPath(path)
            return not self._test_paths.isdisjoint((file, *file.parents))
        return (self.root / path).is_relative_to(self.suite_on_disk)

    @property
    def checkouts(self) -> Checkouts:
        return Checkouts(Repository(self.root), self.base_tip if self.is_guarded else None)

    def bulk(self, side: SideName) -> frozenset[str]:
        """A large repository's largest folders. None has the suite's code, or is on `sys.path`."""
        files, roots = self.files[side], [str(self.subdir), *self.own_packages[side].values()]
        sources = (str(PurePosixPath(r, n, "*")) for r in roots for n in ("src", "python", "lib"))
        suites = (path for path in files if path.endswith(".py") and self.is_in_suite(path))
        return trees.bulk_of(files, itertools.chain(sources, suites))

    def checkout_path(self, side: SideName) -> Path:
        return self.scratch / side / "checkout"

    def pristine(self, side: SideName) -> Path:
        """The checkout from which that side's suite is copied."""
        return self.scratch / f"pristine-{side}"

    def checkout(self, side: SideName, for_build: bool = False) -> Path:
        path, commit = self.checkout_path(side), self.commits[side]
        if not path.exists():
            linked = {} if for_build else self._bulk_at_hand(side)
            if self.needs_submodules:
                self._borrowed[path] = self.checkouts.whole(self.repository, commit, path, linked)
            else:
                self.checkouts.of_files(self.repository, commit, path, linked)
        return path

    def _bulk_at_hand(self, side: SideName) -> dict[str, Path]:
        """The large folders with no code, that head's checkout already has as they are."""
        bulk = self.bulk("head") if (self.pristine("head") / ".git").exists() else ()
        code = (path for path in self.files[side] if path.endswith(_CODE)) if bulk else ()
        submodules = self.repository.gitlinks(self.commits[side]) if bulk else ()
        own = {
            str(f) for path in (*code, *submodules, *self.changed_paths) for f in Path(path).parents
        }
        return {name: self.pristine("head") / name for name in bulk if name not in own}

    @property
    def suite_on_disk(self) -> Path:
        return self.config.suite_folder.resolve()

    @cached_property
    def changed_paths(self) -> list[str]:
        return self.repository.changed_paths(self.base.commit, self.head.commit)

    def edits_suite(self) -> bool:
        return any(map(self.is_in_suite, self.changed_paths))

    def config_for_thresholds(self) -> SuiteConfig:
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
        others = [path for path in self.changed_paths if not self.is_packages_code(path)]
        if self.test_files or not all(map(self._is_test_or_prose, others)):
            return bool(others)
        # An asv suite has nothing to do with tests and prose that it does not name.
        parts = {PurePosixPath(part).stem for path in others for part in path.split("/")}
        names = {re.sub(r"\W", ".", part) for part in parts - set(self.packages)}
        naming = self.repository.grep(base, rf"\b({'|'.join(names)})\b", "*.py") if names else []
        return any(map(self.is_in_suite, naming))

    def _is_test_or_prose(self, name: str) -> bool:
        is_prose = name.endswith((".md", ".rst"))
        is_other = is_prose or is_aside(PurePosixPath(name), self.subdir)
        return is_other and not self.is_in_suite(name)

    def is_packages_code(self, name: str) -> bool:
        path, package = PurePosixPath(name), self.config.project.lower().replace("-", "_")
        is_inside = not {package, "src"}.isdisjoint(path.with_suffix("").parts)
        return is_inside and path.suffix in _CODE and not self.is_in_suite(name)


def open_project(
    location: Location, base: str | None, head: str | None, scratch: Path, options: Options = _PLAIN
) -> Project:
    """With no `head`, base stands for it."""
    config, repository = location.config, location.repository
    root, rules_from, is_one_commit = repository.path, options.rules_from, False
    if head and options.since_release:
        base, rules_from = _release(config, repository, head), rules_from or head
    elif options.conditions and not base:
        base, is_one_commit = head, True
    base = base or _default_base(config, repository)
    head = head or base
    fetching.complete(repository, base, head if repository.find_commit(head) else "HEAD")
    base_tip, head_commit = repository.commit(base), repository.commit(head)
    rules, attempt = repository.commit(rules_from) if rules_from else base_tip, ""
    if options.uncommitted:
        if head != "HEAD":
            raise UsageError("--uncommitted measures the working tree, so it takes no HEAD.")
        attempt = repository.run("branch", "--show-current").strip() or "HEAD"
        copy = cache_dir() / "uncommitted" / hashlib.sha256(bytes(root)).hexdigest()[:16]
        with seals.kept(copy):
            repository, head_commit = repository.commit_working_tree(copy, scratch / "index")
    base_tip = head_commit if is_one_commit else base_tip
    is_exact = options.exact or options.since_release
    merge_base = base_tip if is_exact else repository.merge_base(base_tip, head_commit)
    if merge_base == head_commit != base_tip:
        raise UsageError(
            f"{head} is already part of {base}, so it changes nothing. "
            "The older commit goes first: asvbot compare BASE HEAD. Or add --exact."
        )
    name = base_tip[:10] if options.exact else re.sub("^refs/(heads|tags)/", "", base)
    return Project(
        config,
        repository,
        Revision(commit=merge_base, ref=name),
        Revision(commit=head_commit, ref=head),
        rules,
        scratch,
        root,
        trusted=merge_base,
        suite=location.suite,
        is_guarded=options.sandbox,
        needs_submodules=len(options.wheels) < 2,
        attempts=Attempts(repository, attempt, merge_base, options.previous) if attempt else None,
    )


def _release(config: SuiteConfig, repository: Repository, head: str) -> str:
    fetching.complete(repository, head, head)  # A shallow clone lacks the tags.
    if tag := latest_release(repository, repository.commit(head), config.project):
        return f"refs/tags/{tag}"
    raise UsageError(
        f"No tag looks like a release, as v1.2, 1.2 and {config.project}-1.2 do. Run "
        "`git fetch --tags`, or name the commit: asvbot compare BASE"
    )


def _default_base(config: SuiteConfig, repository: Repository) -> str:
    if (first := config.branches[0]) and first != "HEAD" and not repository.find_commit(first):
        fetching.complete(repository, first, "HEAD")
    for name in (*config.branches, "origin/HEAD", "main", "master"):
        if name and name != "HEAD" and repository.find_commit(name):
            return name
    if name := fetching.default_branch(repository):
        return name
    raise UsageError("Cannot tell which branch is the base. Name it: asvbot compare BASE")
