"""What an environment holds, read from the environment and not from what was asked for."""

import csv
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from asvbot.config.pyproject import package_name
from asvbot.host.sharing import files_in
from asvbot.model import Frozen, Text, storable

_NOT_CONTENT = re.compile(r"\.\./|/|[^/]+\.(dist|egg)-info/|.*\.pyc$")
# asv and pip install these for their own use, and their versions say nothing about the project.
_TOOLING = {"pip", "wheel", "build", "asv_runner", "pympler", "pyproject_hooks"}

Versions = tuple[str | None, str | None]


class Package(Frozen):
    version: Text
    # `system` is conda, or for Python itself whatever has supplied it.
    origin: Literal["index", "repository", "url", "system"]
    # For one from the repository.
    url: Text = ""
    is_editable: bool = False
    # From site-packages.
    files: tuple[Text, ...] = ()

    @property
    def modules(self) -> set[str]:
        """The top-level names by which it is imported."""
        code = (name for name in self.files if name.endswith((".py", ".so")))
        return {re.split("[/.]", name)[0] for name in code}


class Manifest(Frozen):
    # With `python` among them.
    packages: Mapping[Text, Package] = {}
    # A digest of each file in site-packages. For the repository's own, it is the id in git.
    files: Mapping[Text, Text] = {}

    @property
    def built_here(self) -> list[str]:
        """The top-level files and folders of the packages from the repository."""
        own = (each for each in self.packages.values() if each.origin == "repository")
        return sorted({name.partition("/")[0] for each in own for name in each.files})

    def changes_to(self, other: "Manifest", own: Collection[str]) -> dict[str, Versions]:
        """Of the packages that are neither tools nor built from the repository."""
        found = {}
        for name in sorted((self.packages.keys() | other.packages.keys()) - _TOOLING - set(own)):
            both = self.packages.get(name), other.packages.get(name)
            before, after = (each and each.version for each in both)
            if before != after and any(each and each.origin != "repository" for each in both):
                found[name] = before or None, after or None
        return found


def read_packages(folders: Iterable[Path], prefix: Path, python: str) -> dict[str, Package]:
    """`folders` are those of `sys.path`."""
    packages = {}
    for file in prefix.glob("conda-meta/*-*-*.json"):
        name, version, _ = file.stem.rsplit("-", 2)
        packages[package_name(name)] = Package(version=version, origin="system")
    for folder in reversed(list(folders)):
        for info in folder.glob("*.dist-info"):
            name, _, version = info.stem.partition("-")
            packages[package_name(name)] = _package(info, version)
    return packages | {"python": Package(version=python, origin="system")}


def read_files(
    site_packages: Path, packages: Mapping[str, Package], own: Collection[str]
) -> dict[str, str]:
    """Another's package is taken at its record's word."""
    recorded: dict[str, str] = {}
    for info in site_packages.glob("*.dist-info"):
        name = package_name(info.stem.partition("-")[0])
        if name not in own and packages[name].origin != "repository":
            recorded |= dict(_record(info))
    return {
        storable(name): recorded.get(name) or object_id((site_packages / name).read_bytes())
        for name in files_in(site_packages)
        if not _NOT_CONTENT.match(name)
    }


def object_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def _package(info: Path, version: str) -> Package:
    direct: dict[str, Any] = json.loads(_text(info / "direct_url.json") or "{}")
    url, origin = direct.get("url", ""), "index"
    if _text(info / "INSTALLER").strip() == "conda":
        origin = "system"
    elif url:
        origin = "repository" if url.startswith("file:") and "vcs_info" not in direct else "url"
    if commit := direct.get("vcs_info", {}).get("commit_id"):
        version = f"{version} ({commit[:8]})"
    facts = {
        "version": version,
        "origin": origin,
        "url": url * (origin == "repository"),
        "is_editable": direct.get("dir_info", {}).get("editable", False),
        "files": [name for name, _ in _record(info)],
    }
    return Package.model_validate(facts)


def _record(info: Path) -> Iterator[tuple[str, str]]:
    with suppress(csv.Error):
        for row in csv.reader(_text(info / "RECORD").splitlines()):
            if row[1:] and not _NOT_CONTENT.match(row[0]):
                yield row[0], row[1]


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""
