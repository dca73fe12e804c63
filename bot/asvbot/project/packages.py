"""The packages that a repository itself holds, which no index may supply."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from asvbot.config.pyproject import BUILD_FILES, Pyproject, package_name
from asvbot.errors import UsageError
from asvbot.git import Repository

_ASIDE = re.compile(
    r"\..*|(.*[_-])?(tests?|testing|testdata|fixtures|docs?|examples?|samples?|templates?)"
    r"|third_?party|_?vendor(ed)?|node_modules",
    re.IGNORECASE,
)


def is_aside(path: PurePosixPath, project: PurePosixPath) -> bool:
    """Whether it is among tests, docs and the like. A folder that holds the `project` is not."""
    return any(_ASIDE.fullmatch(f.name) and not project.is_relative_to(f) for f in path.parents)


def pyproject_in(repository: Repository, commit: str, folder: PurePosixPath) -> Pyproject:
    source = f"{folder / 'pyproject.toml'} in {commit[:8]}"
    return Pyproject(lambda name: repository.read(commit, str(folder / name)), source)


def own_packages(
    repository: Repository, commit: str, files: Iterable[str], project: PurePosixPath
) -> dict[str, str]:
    """Each one's folder, by its name. A name that two other folders claim is nobody's."""
    paths = (PurePosixPath(path) for path in files if path.endswith(BUILD_FILES))
    found = defaultdict(list)
    for folder in {path.parent for path in paths if not is_aside(path, project)}:
        with suppress(UsageError):  # It may be a template.
            declared = pyproject_in(repository, commit, folder)
            if declared.is_package and re.fullmatch(r"\w[\w.-]*", declared.name, re.ASCII):
                found[package_name(declared.name)].append(folder)
    return {
        name: str(project if project in folders else folders[0])
        for name, folders in sorted(found.items())
        if project in folders or len(folders) == 1
    }
