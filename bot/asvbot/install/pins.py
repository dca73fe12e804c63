"""The versions that a diff asks for anew, in any file that may declare dependencies."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from asvbot.config.asv_config import AsvConfig
from asvbot.config.pyproject import Pyproject, package_name
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError
from asvbot.host.cache import DEPENDENCY_FILES
from asvbot.install.locks import is_lock, locked_versions
from asvbot.model import SIDES, SideName
from asvbot.project.commits import Project
from asvbot.project.packages import is_aside, pyproject_in

_FOR_OTHER_WORK = re.compile(r"(?<![a-z])(docs?\b|lint|min|old|typ)")
_SHARED_FOLDERS = re.compile(r"(^|/)(ci|deps|envs?|asv\w*|bench\w*|requirements)$")
_CLAUSE = r"(?:[<>]=?|[=!~]=)\s*\d[\w.*+!]*"
_REQUIREMENT = re.compile(
    rf"""(?:^[\s-]*|["'])(?:\S+::)?(\w[\w.-]*)(?:\[[^]]*\])?\s*\(?((?:{_CLAUSE}\s*,?\s*)+|=\d[\d.]*)\)?(\s*;)?"""
)


@dataclass(frozen=True)
class Pin:
    path: str
    name: str
    # For each side, the specifiers of which any may apply. With none, it takes any version.
    wanted: Mapping[SideName, frozenset[str]]

    def allows(self, side: SideName, version: str) -> bool:
        with suppress(InvalidSpecifier):
            specifiers = map(SpecifierSet, self.wanted[side] or [""])
            return any(each.contains(version.partition(" ")[0], True) for each in specifiers)
        return True


def changed_pins(project: Project) -> Iterator[Pin]:
    for path in project.changed_paths:
        if not _is_for_project(project, PurePosixPath(path)):
            continue
        base, head = (_specifiers(project, side, path) for side in SIDES)
        for name in sorted(base.keys() | head.keys()):
            if base[name] != head[name]:
                yield Pin(
                    path, name, {"base": frozenset(base[name]), "head": frozenset(head[name])}
                )


def _is_for_project(project: Project, path: PurePosixPath) -> bool:
    if project.root / path == project.config.path or path == project.subdir / ".python-version":
        return True
    is_declaration = is_lock(str(path)) or any(
        fnmatch(str(path), each) for each in DEPENDENCY_FILES
    )
    is_for_others = _FOR_OTHER_WORK.search(path.stem) or is_aside(path, project.subdir)
    homes = {project.subdir, *project.subdir.parents}
    # Another package's lock is for those who work on that alone, as a tool's requirements are.
    if not is_lock(str(path)):
        homes |= set(map(PurePosixPath, project.own_packages["head"].values()))
    is_shared = path.parent in homes or _SHARED_FOLDERS.search(str(path.parent))
    return is_declaration and bool(is_shared) and not is_for_others


def _specifiers(project: Project, side: SideName, path: str) -> dict[str, set[str]]:
    commit, file = project.commits[side], PurePosixPath(path)
    found: dict[str, set[str]] = defaultdict(set)
    text = project.repository.read(commit, path) or ""
    lines = text.splitlines()
    if is_lock(path):
        lines = [f"{n}=={v}" for n, each in locked_versions(path, text).items() for v in each if v]
    elif isinstance(project.config, AsvConfig) and project.root / path == project.config.path:
        lines = _matrix_lines(project.config_in(commit))
    elif file.name == ".python-version":
        lines = [f"python={line}" for line in lines]
    elif file.name == "pyproject.toml":
        with suppress(UsageError):
            lines = _pyproject_lines(pyproject_in(project.repository, commit, file.parent))
    for line in lines:
        for name, specifier, has_marker in _REQUIREMENT.findall(line.partition("#")[0]):
            is_condas = specifier.startswith("=") and specifier[1].isdigit()
            found[package_name(name)].add(f"={specifier}.*" if is_condas else specifier.strip(", "))
            # It may be for another Python, which the install has settled.
            found[package_name(name)] |= {""} if has_marker and file.suffix != ".txt" else set()
    return found


def _matrix_lines(config: SuiteConfig) -> list[str]:
    assert isinstance(config, AsvConfig)
    matrix = config.matrix
    entries = matrix["req"] if isinstance(matrix.get("req"), dict) else matrix
    entries = {**entries, "python": config.pythons}
    return [
        f"{name.removeprefix('pip+')}{'=' * str(pin)[:1].isdigit()}{pin}"
        for name, pins in entries.items()
        for pin in (pins if isinstance(pins, list) else [pins])
    ]


def _pyproject_lines(declared: Pyproject) -> list[str]:
    """Not its build requirements, which are for another environment."""
    groups = (read() for name, read in declared.groups.items() if not _FOR_OTHER_WORK.search(name))
    uvs = (
        declared.table("tool", "uv").get(f"{n}-dependencies") for n in ("constraint", "override")
    )
    lists = (declared.dependencies, *declared.extras.values(), *groups, *uvs)
    return [str(line) for each in lists if isinstance(each, list) for line in each]
