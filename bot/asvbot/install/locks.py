"""A commit's lock file, and the versions in it. Only its own tool installs from it."""

import json
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import yaml

from asvbot.config.pyproject import package_name
from asvbot.git import Repository

# Of several, the first counts.
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pixi.lock")


def lock_of(
    repository: Repository, commit: str, files: Collection[str], folder: PurePosixPath, name: str
) -> str:
    """Its path, or nothing. A member of a uv workspace has its lock in a folder above."""
    for path in (str(folder / each) for each in LOCKS):
        if path in files:
            return path
    for path in (str(above / "uv.lock") for above in folder.parents):
        if path in files and name in locked_versions(path, repository.read(commit, path) or ""):
            return path
    return ""


def is_lock(path: str) -> bool:
    file = PurePosixPath(path)
    return file.name in (*LOCKS, "Pipfile.lock", "conda-lock.yml") or file.match("pylock.*.toml")


def locked_versions(path: str, text: str) -> dict[str, set[str]]:
    """A package may have several, for several Pythons. Its tool says what is wrong with a file."""
    versions = defaultdict(set)
    with suppress(ValueError, yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError):
        readers = {
            "pixi.lock": _in_pixis,
            "Pipfile.lock": _in_pipenvs,
            "conda-lock.yml": _in_condas,
        }
        for name, version in readers.get(PurePosixPath(path).name, _in_toml)(text):
            versions[package_name(name)].add(str(version))
    return versions


def pixi_environments(text: str) -> dict[str, list[str]]:
    """The file names of each one's packages."""
    found = {}
    with suppress(yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError):
        for name, each in _yaml(text)["environments"].items():
            entries = (entry for listed in each["packages"].values() for entry in listed)
            found[name] = [_file_name(entry) for entry in entries]
    return found


def _in_toml(text: str) -> Iterator[tuple[str, str]]:
    content = tomllib.loads(text.removeprefix("\ufeff"))
    for entry in content.get("package") or content.get("packages") or ():
        yield entry["name"], entry.get("version", "")


def _in_pipenvs(text: str) -> Iterator[tuple[str, str]]:
    for name, entry in json.loads(text.removeprefix("\ufeff"))["default"].items():
        yield name, entry.get("version", "").lstrip("=")


def _in_condas(text: str) -> Iterator[tuple[str, str]]:
    return ((entry["name"], entry["version"]) for entry in _yaml(text)["package"])


def _in_pixis(text: str) -> Iterator[tuple[str, str]]:
    for entry in _yaml(text)["packages"]:
        if "name" in entry:
            yield entry["name"], entry.get("version", "")
        elif len(parts := _file_name(entry).rsplit("-", 2)) == 3:
            yield parts[0], parts[1]


def _file_name(entry: dict[str, str]) -> str:
    return unquote(entry.get("conda") or entry.get("pypi") or "").rpartition("/")[2]


def _yaml(text: str) -> Any:
    return yaml.load(text, yaml.CBaseLoader)
