"""Finds the asv config and the project's repository, which may lie apart."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from asvbot.config.finding import find_config, load_config
from asvbot.config.pyproject import BUILD_FILES
from asvbot.config.settings import SETTINGS_PATH, parse_suite
from asvbot.config.suite_config import SuiteConfig
from asvbot.config.toml import read_toml, require_within_limit
from asvbot.errors import AsvbotError, UsageError
from asvbot.git import GitError, Repository
from asvbot.host import seals
from asvbot.host.cache import cache_dir
from asvbot.model import Revision


@dataclass(frozen=True)
class Location:
    config: SuiteConfig
    repository: Repository
    # Where the suite was fetched from a repository of its own.
    suite: Revision | None = None


def locate(
    start: Path, config: Path | None, suite: str | None = None, settings: Path | None = None
) -> Location:
    """With a `suite`, the project is the repository at `start`, whatever the config names."""
    here = _enclosing(start)
    # A config from elsewhere overrules the setting.
    if (
        here
        and not suite
        and not (config and not (start / config).resolve().is_relative_to(here.path))
    ):
        file = settings or here.path / SETTINGS_PATH
        chosen = parse_suite(read_toml(file) if file.is_file() else "", str(file))
        if chosen.suite:
            is_folder = (here.path / chosen.suite).is_dir()
            suite = str(here.path / chosen.suite) if is_folder else chosen.suite
            config = config or chosen.bot.config
    if not suite:
        found = load_config(start / config if config else find_config(start))
        return Location(found, _repository(found, here))
    if not here:
        raise UsageError("With --suite, run asvbot in the repository of the project to measure.")
    folder, revision = (
        ((start / suite).resolve(), None) if (start / suite).is_dir() else _fetch(suite)
    )
    try:
        path = folder / config if config else find_config(folder, or_build_file=False)
    except UsageError as error:
        raise UsageError(f"The suite {suite}: {error}") from error
    if path.name in BUILD_FILES:
        raise UsageError("A suite with a repository of its own has to be asv's.")
    return Location(load_config(path), here, revision)


def committed_settings(repository: Repository, commit: str) -> str:
    require_within_limit(repository.size(commit, SETTINGS_PATH), f"{SETTINGS_PATH} in {commit}")
    return repository.read(commit, SETTINGS_PATH) or ""


def _enclosing(folder: Path) -> Repository | None:
    is_inside = any((each / ".git").exists() for each in (folder, *folder.parents))
    return Repository.containing(folder) if is_inside else None


def _fetch(suite: str) -> tuple[Path, Revision]:
    url, _, ref = suite.partition("#")
    if ":" not in url:
        raise UsageError(f"The suite, {suite!r}, is neither a folder nor a URL.")
    if re.match(r"https?://[^/]*@", url):
        raise UsageError("The suite's URL would be posted with its login. Give git that instead.")
    clone = Repository(_cached("suites", suite))
    with seals.kept(clone.path):
        clone.path.mkdir(exist_ok=True)
        clone.run("init", "--quiet")
        try:
            clone.run("fetch", "--quiet", "--depth=1", "--", url, ref or "HEAD")
        except GitError as error:
            kind = UsageError if "couldn't find remote ref" in str(error) else AsvbotError
            raise kind(
                f"Could not fetch the suite {suite}, which is URL or URL#REF, "
                f"with a branch, a tag or a full commit id. {error}"
            ) from error
        clone.run("checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
        clone.run("clean", "--quiet", "-ffdx")
        return clone.path, Revision(commit=clone.commit("HEAD"), ref=suite)


def _repository(config: SuiteConfig, here: Repository | None) -> Repository:
    local = config.folder / config.repo
    if local.is_dir():
        return Repository.containing(local.resolve())
    if ":" not in config.repo:
        raise UsageError(f"{config.path}: repo, {config.repo!r}, is neither a folder nor a URL.")
    # The URL has none of a fork's commits, and none that are not pushed yet.
    for clone in filter(None, (here, _enclosing(config.folder))):
        remotes = set(_remote_names(clone))
        if _name(config.repo) in remotes or _holds_project(clone, config, not remotes):
            return clone
    return _mirror(config.repo)


def _remote_names(clone: Repository) -> Iterator[str]:
    return (_name(clone.run("remote", "get-url", name)) for name in clone.run("remote").split())


def _name(url: str) -> str:
    return PurePosixPath(url.strip().replace(":", "/")).name.removesuffix(".git").lower()


def _holds_project(clone: Repository, config: SuiteConfig, has_no_remote: bool) -> bool:
    top, name = clone.path / (config.repo_subdir or ""), config.project.lower().replace("-", "_")
    modules = (
        top / folder / file
        for folder in ("", "src")
        for file in (f"{name}.py", f"{name}/__init__.py")
    )
    signs = [any(map(Path.is_file, modules)), any((top / file).is_file() for file in BUILD_FILES)]
    return any(signs) if has_no_remote and config.path.is_relative_to(clone.path) else all(signs)


def _mirror(url: str) -> Repository:
    mirror = Repository(_cached("mirrors", url))
    with seals.kept(mirror.path):
        try:
            if mirror.path.exists():
                mirror.run("fetch", "--quiet", "--prune", "origin")
            else:
                clone = ["clone", "--quiet", "--mirror", "--", url, mirror.path.name]
                Repository(mirror.path.parent).run(*clone)
        except GitError as error:
            raise AsvbotError(
                f"{error}\nTo measure a clone of {url} that you have, run asvbot there, "
                "with --suite and the folder of this suite."
            ) from error
    return mirror


def _cached(kind: str, url: str) -> Path:
    return cache_dir() / kind / hashlib.sha256(url.encode()).hexdigest()[:16]
