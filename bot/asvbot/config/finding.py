"""Finds a repository's one asv config, or else the build file of a project for pytest."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from asvbot.config.asv_config import load_asv_config
from asvbot.config.pyproject import BUILD_FILES
from asvbot.config.pytest_config import load_pytest_config
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError

_USUAL_FOLDERS = (".", "benchmarks", "asv_bench")
_NAMES = ("asv.conf.json", "asv.conf.jsonc")
_DEEPEST = 4
# A folder with one of these is another repository or an environment.
_FOREIGN = {".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}


class NoConfig(UsageError):
    pass


def load_config(path: Path) -> SuiteConfig:
    return load_pytest_config(path) if path.name in BUILD_FILES else load_asv_config(path)


def find_config(start: Path, or_build_file: bool = True) -> Path:
    """In the usual places from `start` up to the root, or else anywhere in the repository."""
    root = next((each for each in (start, *start.parents) if (each / ".git").exists()), None)
    upward = [each for each in (start, *start.parents) if each.is_relative_to(root or "/")]
    for folder in (parent / name for parent in upward for name in _USUAL_FOLDERS):
        if found := [path for name in _NAMES if (path := folder / name).is_file()]:
            return _only(found, start)
    lookalikes = sorted(_files_like("asv*conf*.json*", root or start))
    named = [path for path in lookalikes if path.name in _NAMES]
    if found := [path for path in named if path.is_relative_to(start)] or named:
        return _only(found, start)
    for file in (folder / name for folder in upward for name in BUILD_FILES if or_build_file):
        if file.is_file():
            return file
    if or_build_file and not lookalikes and (found := sorted(_files_like(BUILD_FILES[0], start))):
        return _only(found, start)
    others = f" There is {_listed(lookalikes, start)}." if lookalikes else ""
    for_pytest = ", and no pyproject.toml for pytest (an empty one will do)" * or_build_file
    raise NoConfig(
        f"No asv.conf.json or asv.conf.jsonc in this repository{for_pytest}.{others} "
        "Name the config with --config, or the suite's own repository with --suite, or make one "
        "with `asvbot init --starter asv`."
    )


def _only(found: Sequence[Path], start: Path) -> Path:
    if len(found) > 1:
        raise UsageError(
            f"There are several configs: {_listed(found, start)}. Choose with --config."
        )
    return found[0]


def _listed(paths: Sequence[Path], start: Path) -> str:
    return ", ".join(os.path.relpath(path, start) for path in paths[:10])


def _files_like(pattern: str, root: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(root):
        depth = len(Path(name).relative_to(root).parts)
        is_foreign = depth and not _FOREIGN.isdisjoint([*folders, *files])
        if not is_foreign:
            yield from (Path(name, file) for file in files if fnmatch(file, pattern))
        is_last = is_foreign or depth == _DEEPEST
        folders[:] = [] if is_last else set(folders) - {".git", "node_modules"}
