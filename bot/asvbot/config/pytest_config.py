"""A project whose benchmarks are pytest's tests. Its build file is all the config that it has."""

import sys
from pathlib import Path

from asvbot.config.pyproject import Pyproject
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError


class PytestConfig(SuiteConfig):
    # Our own if the project allows it, or else the nearest that it does.
    python: str


def load_pytest_config(path: Path) -> PytestConfig:
    if not path.is_file():
        raise UsageError(f"{path} is not a valid project file: there is no such file.")
    folder, own = path.resolve().parent, sys.version_info.minor
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    declared = Pyproject.in_folder(folder)
    minors = sorted(range(8, own + 10), key=lambda minor: abs(minor - own))
    allowed = (n for n in minors if any(declared.allows_python(f"3.{n}.{p}") for p in (0, 99)))
    return PytestConfig(
        path=path.resolve(),
        project=declared.name or "project",
        repo_subdir="/".join(folder.relative_to(root).parts),
        python=f"3.{next(allowed, own)}",
    )
