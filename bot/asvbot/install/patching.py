"""Brings a pure-Python install to an edited working tree by copying the edits, with no build."""

import csv
import hashlib
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from asvbot.errors import UsageError
from asvbot.project.commits import Project

# Outside the installed packages, no build reads these.
_NO_INPUT = ("test*/*", "doc*/*", "examples/*", "*.md", "*.rst", "*.json", "*.html", "*.log")
_SOURCE_FOLDERS = ("", "src", "python", "lib")


def edits_to(site_packages: Path, project: Project, installed: str) -> dict[Path, bytes] | None:
    """What makes the commit `installed` into head. None unless a build would do just that."""
    commands = project.config.install_command or []
    if not all(re.search(r"pip install\b", command) for command in commands):
        return None
    try:
        before = project.repository.files(project.repository.commit(installed))
    except UsageError:
        return None
    after = project.repository.files(project.head.commit)
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    sources = _sources(site_packages, project, before)
    if not sources:
        return None
    edits, packages = {}, {PurePosixPath(path).parent for path in sources} - {PurePosixPath()}
    for path in changed:
        if path in sources and (project.root / path).is_file():
            edits[sources[path]] = content = (project.root / path).read_bytes()
            if _object_id(content) != after.get(path):
                return None
        elif path in sources or not _is_no_input(path, packages, project):
            return None
    return edits


def apply(edits: Mapping[Path, bytes]) -> None:
    for file, content in edits.items():
        mode = file.stat().st_mode
        # The other side may share the file. Bytecode would miss an edit within the same second.
        for old in (file, *file.parent.glob(f"__pycache__/{file.stem}.*.pyc")):
            old.unlink()
        file.write_bytes(content)
        file.chmod(mode)


def _is_no_input(path: str, packages: set[PurePosixPath], project: Project) -> bool:
    is_harmless = project.is_in_suite(path) or any(fnmatch(path, each) for each in _NO_INPUT)
    return is_harmless and packages.isdisjoint(PurePosixPath(path).parents)


def _sources(site_packages: Path, project: Project, files: Mapping[str, str]) -> dict[str, Path]:
    """By path in the repository, each installed file. Empty if the build made any but a version."""
    records = list(_records_of_local_installs(site_packages))
    if len(records) != 1 or not all((site_packages / name).is_file() for name in records[0]):
        return {}
    ids = {name: _object_id((site_packages / name).read_bytes()) for name in records[0]}
    for folder in _SOURCE_FOLDERS:
        paths = {
            name: str(PurePosixPath(project.config.repo_subdir or "", folder, name)) for name in ids
        }
        made = {name for name in ids if files.get(paths[name]) != ids[name]}
        if made != set(ids) and all(fnmatch(Path(name).name, "*version*.py") for name in made):
            return {paths[name]: site_packages / name for name in ids.keys() - made}
    return {}


def _records_of_local_installs(site_packages: Path) -> Iterator[list[str]]:
    for origin in site_packages.glob("*.dist-info/direct_url.json"):
        # asv's two folders, `project` and its cache of wheels.
        if re.search(rb'/[0-9a-f]{32}/(project|asv-build-cache)[/"]', origin.read_bytes()):
            rows = csv.reader(origin.with_name("RECORD").read_text("utf-8").splitlines())
            yield [n for n, *_ in rows if not re.match(r"\.\./|[^/]+\.dist-info/|.*\.pyc$", n)]


def _object_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
