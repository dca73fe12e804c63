"""Of the files around the suite, those that are the project's, and so each side's own.

Both sides run in a copy of one commit, the suite's. A script, a table or a module there is never
installed, and a change to it would otherwise be on both sides.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from asvbot.model import SideName
from asvbot.project.commits import NATIVE, Project
from asvbot.project.packages import is_aside

_PROGRAMS = (".py", *NATIVE, ".sh", ".so")
_SUITES_OWN = re.compile(
    r"conftest\.py|pyproject\.toml|setup\.cfg|\.?(pytest|tox)\.(ini|toml)|\.git.*"
)


def own_files(project: Project, side: SideName, suites_commit: str) -> dict[str, Path]:
    """By path, that side's version of each that differs. One that it lacks leads nowhere."""
    commit = project.commits[side]
    changed = (
        project.repository.changed_paths(commit, suites_commit) if commit != suites_commit else []
    )
    paths = list(_projects(project, suites_commit, changed))
    return {path: project.checkout(side) / path for path in paths}


def _projects(project: Project, commit: str, changed: list[str]) -> Iterator[str]:
    for name in changed:
        path = PurePosixPath(name)
        is_for_suite = project.is_in_suite(name) or is_aside(path, project.subdir)
        is_for_suite |= bool(_SUITES_OWN.fullmatch(path.name) or re.match("(.*/)?bench", name))
        # That comes from the install, and from here only by a fault that is reported.
        is_installed = project.is_packages_code(name) and not project.test_files
        if is_for_suite or is_installed or project.root / name == project.config.path:
            continue
        if path.suffix in _PROGRAMS or not _is_input(project, commit, path):
            yield name


def _is_input(project: Project, commit: str, path: PurePosixPath) -> bool:
    """Data that the suite names, and no other code does. Both sides must get the same."""

    def naming(words: tuple[str, ...]) -> list[str]:
        choices = "|".join(re.sub(r"([][\\.^$*+?(){}|])", r"\\\1", word) for word in words)
        return project.repository.grep(commit, f"[\"'/]({choices})[\"'/]", "*.py")

    if not any(map(project.is_in_suite, naming(path.parts))):
        return False
    return all(map(project.is_in_suite, naming(path.parts[-1:])))
