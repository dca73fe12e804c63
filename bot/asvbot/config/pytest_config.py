"""What an asv config would say of a project whose benchmarks are pytest's tests."""

import re
import sys
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from asvbot.config.toml import parse_toml, read_toml
from asvbot.errors import UsageError

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NAME = re.compile(r"""^name\s*=\s*([\w.-]+)\s*$|\bsetup\([^)]*?\bname=["']([\w.-]+)["']""", re.M)


def table_in(pyproject: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        pyproject = pyproject.get(key) if isinstance(pyproject, dict) else None
    return pyproject if isinstance(pyproject, dict) else {}


def text_on_disk(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else None


def asv_keys(path: Path) -> dict[str, Any]:
    folder = path.resolve(strict=True).parent
    file = folder / "pyproject.toml"
    pyproject = parse_toml(read_toml(file) if file.is_file() else "", str(file))
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    project = table_in(pyproject, "tool", "poetry") | table_in(pyproject, "project")
    return {
        "project": project.get("name") or _name_for_setuptools(folder),
        "repo": ".",
        "repo_subdir": "/".join(folder.relative_to(root).parts),
        "benchmark_dir": ".",
        "environment_type": "virtualenv",
        "pythons": [_python(str(project.get("requires-python", "")), file)],
        "install_timeout": 3600,
        **{f"{kind}_dir": f".asvbot/{kind}" for kind in ("results", "env", "html")},
    }


def _name_for_setuptools(folder: Path) -> str:
    texts = (text_on_disk(folder / name) or "" for name in ("setup.cfg", "setup.py"))
    found = next(filter(None, map(_NAME.search, texts)), None)
    return (found[1] or found[2]) if found else "project"


def _python(requirement: str, file: Path) -> str:
    """Our own if the project allows it, or else the nearest that it does."""
    try:
        allowed = SpecifierSet(requirement)
    except InvalidSpecifier as error:
        raise UsageError(f"{file}: requires-python is not valid: {error}") from error
    own = sys.version_info.minor
    for minor in sorted(range(8, own + 10), key=lambda minor: abs(minor - own)):
        if any(f"3.{minor}.{patch}" in allowed for patch in (0, 99)):
            return f"3.{minor}"
    return f"3.{own}"
