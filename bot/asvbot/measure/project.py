"""Works out what to compare: the repository, the two commits, and each one's suite."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from asvbot.config.asv_config import AsvConfig
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.measure.cache import cache_dir
from asvbot.model import Revision, Side


@dataclass(frozen=True)
class Project:
    config: AsvConfig
    repository: Repository
    # `base.commit` is the merge base; settings come from the tip of the base branch.
    base: Revision
    head: Revision
    base_tip: str
    scratch: Path

    @property
    def commits(self) -> Mapping[Side, str]:
        return {"base": self.base.commit, "head": self.head.commit}

    def checkout(self, side: Side) -> Path:
        path = self.scratch / side
        return path if path.exists() else self.repository.check_out(self.commits[side], path)

    def suite(self) -> Path:
        """Head's suite, or the one on disk where the project's commits do not hold it."""
        if self._suite_id("head"):
            return self.checkout("head") / self._suite_in_repository()
        folder = self._suite_on_disk()
        if self._suite_id("base") or not folder.is_dir():
            raise UsageError(f"benchmark_dir, {folder}, is not in head ({self.head.commit[:8]}).")
        # A copy, so that Python leaves no bytecode in the user's folder.
        return shutil.copytree(folder, self.scratch / "suite" / folder.name, dirs_exist_ok=True)

    def former_suite(self) -> Path | None:
        """Base's own suite, if head has changed it."""
        if self._suite_id("base") in (None, self._suite_id("head")):
            return None
        return self.checkout("base") / self._suite_in_repository()

    def _suite_on_disk(self) -> Path:
        return (self.config.folder / self.config.benchmark_dir).resolve()

    def _suite_in_repository(self) -> Path:
        return self._suite_on_disk().relative_to(self.repository.path)

    def _suite_id(self, side: Side) -> str | None:
        if not self._suite_on_disk().is_relative_to(self.repository.path):
            return None
        return self.repository.object_id(f"{self.commits[side]}:{self._suite_in_repository()}")


def open_project(config: AsvConfig, base: str | None, head: str, scratch: Path) -> Project:
    repository = _repository(config)
    base = base or _default_base(config, repository)
    base_tip, head_commit = repository.commit(base), repository.commit(head)
    merge_base = repository.merge_base(base_tip, head_commit)
    if merge_base == head_commit != base_tip:
        raise UsageError(
            f"{head} is already part of {base}, so it changes nothing. "
            "The older commit goes first: asvbot compare BASE HEAD."
        )
    return Project(
        config,
        repository,
        Revision(commit=merge_base, ref=base.removeprefix("refs/heads/")),
        Revision(commit=head_commit, ref=head),
        base_tip,
        scratch,
    )


def _default_base(config: AsvConfig, repository: Repository) -> str:
    for name in (*config.branches, "origin/HEAD", "main", "master"):
        if name and name != "HEAD" and repository.find_commit(name):
            return name
    raise UsageError("Cannot tell which branch is the base. Name it: asvbot compare BASE")


def _repository(config: AsvConfig) -> Repository:
    local = config.folder / config.repo
    if local.is_dir():
        return Repository.containing(local.resolve())
    if ":" not in config.repo:
        raise UsageError(f"{config.path}: repo, {config.repo!r}, is neither a folder nor a URL.")
    if any((folder / ".git").exists() for folder in config.path.parents):
        # Many configs give their own repository's URL, which has none of a fork's commits.
        own = Repository.containing(config.folder)
        names = {
            _name(own.run("remote", "get-url", remote)) for remote in own.run("remote").split()
        }
        if not names or _name(config.repo) in names:
            return own
    return _mirror(config.repo)


def _name(url: str) -> str:
    return PurePosixPath(url.strip().replace(":", "/")).name.removesuffix(".git").lower()


def _mirror(url: str) -> Repository:
    mirror = Repository(cache_dir() / "mirrors" / hashlib.sha256(url.encode()).hexdigest()[:16])
    if mirror.path.exists():
        mirror.run("fetch", "--quiet", "--prune", "origin")
    else:
        mirror.path.parent.mkdir(parents=True, exist_ok=True)
        Repository(mirror.path.parent).run(
            "clone", "--quiet", "--mirror", "--", url, mirror.path.name
        )
    return mirror
