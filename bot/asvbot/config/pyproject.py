"""What a project's build files declare: its name, its Pythons, its extras and its groups."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from asvbot.config.toml import parse_toml, read_toml
from asvbot.errors import UsageError

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NAME = re.compile(r"""^name\s*=\s*([\w.-]+)\s*$|\bsetup\([^)]*?\bname=["']([\w.-]+)["']""", re.M)
_EXTRA_FOR_TESTS = re.compile(r"""(?:^|["'(,])\s*(tests?|testing)["']?\s*[:=]""", re.MULTILINE)


def package_name(text: str) -> str:
    """As an installed package's folder spells it."""
    return canonicalize_name(text).replace("-", "_")


@dataclass(frozen=True)
class Pyproject:
    """Of one folder, on disk or in a commit."""

    read: Callable[[str], str | None]
    source: str

    @classmethod
    def in_folder(cls, folder: Path) -> "Pyproject":
        def read(name: str) -> str | None:
            return read_toml(folder / name) if (folder / name).is_file() else None

        return cls(read, str(folder / "pyproject.toml"))

    def table(self, *keys: str) -> dict[str, Any]:
        found: Any = self._content
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    @property
    def name(self) -> str:
        """Empty where only a build can tell."""
        if name := (self._poetry | self.table("project")).get("name"):
            return str(name)
        found = next(filter(None, map(_NAME.search, self._for_setuptools)), None)
        return (found[1] or found[2]) if found else ""

    @property
    def is_package(self) -> bool:
        """Whether there is anything to build. An application only lists its dependencies."""
        if False in (self.table("tool", "uv").get("package"), self._poetry.get("package-mode")):
            return False
        return bool(self.name or self._for_setuptools[1])

    def allows_python(self, version: str) -> bool:
        from poetry.core.constraints.version import Version, parse_constraint

        try:
            if poetrys := self.table("tool", "poetry", "dependencies").get("python"):
                return parse_constraint(str(poetrys)).allows(Version.parse(version))
            return version in SpecifierSet(str(self.table("project").get("requires-python", "")))
        except ValueError as error:
            raise UsageError(f"{self.source}: requires-python is not valid: {error}") from error

    @property
    def dependencies(self) -> list[str]:
        listed = self._strings(self.table("project").get("dependencies", []))
        return listed or self._from_poetry("dependencies")

    @cached_property
    def extras(self) -> dict[str, list[str]]:
        """Of those in setup.py or setup.cfg, only the names that look to be for tests."""
        text = "".join(self._for_setuptools).partition("extras_require")[2]
        found: dict[str, Any] = {name: [] for name in _EXTRA_FOR_TESTS.findall(text)}
        found |= dict.fromkeys(self.table("tool", "setuptools", "dynamic", "optional-dependencies"))
        found |= self.table("tool", "poetry", "extras")
        found |= self.table("project", "optional-dependencies")
        return {canonicalize_name(n): self._strings(each or []) for n, each in found.items()}

    @property
    def lists_every_extra(self) -> bool:
        project = self.table("project")
        return bool(project) and "optional-dependencies" not in str(project.get("dynamic"))

    @cached_property
    def groups(self) -> dict[str, Callable[[], list[str]]]:
        """Each is read when it is wanted, so that a fault in another does no harm."""
        found: dict[str, Callable[[], list[str]]] = {}

        def add(name: str, read: Callable[..., list[str]], *arguments: Any) -> None:
            before = found.get(canonicalize_name(name), list)
            found[canonicalize_name(name)] = lambda: before() + read(*arguments)

        for name in self.table("dependency-groups"):
            add(name, self._standard_group, name)
        for name in self.table("tool", "poetry", "group"):
            add(name, self._from_poetry, "group", name, "dependencies")
        if self.table("tool", "poetry", "dev-dependencies"):
            add("dev", self._from_poetry, "dev-dependencies")
        if listed := self.table("tool", "uv").get("dev-dependencies"):
            add("dev", self._strings, listed)
        for name, listed in self.table("tool", "pdm", "dev-dependencies").items():
            add(name, self._strings, listed)
        return found

    def is_uvs_group(self, name: str) -> bool:
        """Whether uv reads it, and so finds its packages' `sources`."""
        is_legacy = name == "dev" and "dev-dependencies" in self.table("tool", "uv")
        return is_legacy or name in set(map(canonicalize_name, self.table("dependency-groups")))

    @cached_property
    def _content(self) -> dict[str, Any]:
        return parse_toml(self.read("pyproject.toml") or "", self.source)

    @cached_property
    def _for_setuptools(self) -> list[str]:
        return [self.read(name) or "" for name in ("setup.cfg", "setup.py")]

    @property
    def _poetry(self) -> dict[str, Any]:
        return self.table("tool", "poetry")

    def _standard_group(self, name: str) -> list[str]:
        try:
            return list(resolve_dependency_groups(self.table("dependency-groups"), name))
        except (ExceptionGroup, ValueError, TypeError, LookupError) as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            raise UsageError(f"{self.source}: the group {name} is not valid: {cause}") from error

    def _from_poetry(self, *keys: str) -> list[str]:
        """In Poetry's own translation. A path's package is named, and found in the repository."""
        from poetry.core.factory import Factory

        found = []
        for name, entry in self.table("tool", "poetry", *keys).items():
            for each in entry if isinstance(entry, list) else [entry]:
                if isinstance(each, dict) and "path" in each:
                    each = {key: each[key] for key in each.keys() - {"path"}} | {"version": "*"}
                try:
                    dependency = Factory.create_dependency(name, each)
                except (ValueError, TypeError, KeyError, AttributeError) as error:
                    raise UsageError(f"{self.source}: {name} is not valid: {error}") from error
                if name != "python" and not dependency.is_optional():
                    found.append(dependency.to_pep_508())
        return found

    def _strings(self, value: object) -> list[str]:
        if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise UsageError(f"{self.source}: {value!r} is not a list of requirements.")
        return value
