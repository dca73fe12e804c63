"""What a suite of pytest's needs beside the project: extras, dependency groups and files."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from asvbot.config.pytest_config import table_in, text_on_disk
from asvbot.config.settings import Pytest
from asvbot.config.toml import parse_toml
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.model import Side
from asvbot.project.commits import Project

_INSTALL = "python -m pip install"
_TIMES_TESTS = re.compile(r"^\s*pytest[-_.](benchmark|codspeed)\b", re.IGNORECASE | re.MULTILINE)
# A suite that names one may import it, or use its options.
_PLUGINS = {
    "pytest-benchmark": "pytest[-_]benchmark|--benchmark-",
    "pytest-codspeed": "pytest[-_]codspeed|--codspeed",
}
_MAY_NAME_PLUGINS = ("*.py", "*.toml", "*.ini", "*.cfg", "*.txt", "*.yml", "*.yaml")
_EXTRA_FOR_TESTS = re.compile(r"""(?:^|["'(,])\s*(tests?|testing)["']?\s*[:=]""", re.MULTILINE)
_FOR_TESTS = ("test", "tests", "testing")


@dataclass(frozen=True)
class _Declared:
    """By one commit, or by the working tree."""

    read: Callable[[str], str | None]
    source: str

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return parse_toml(self.read("pyproject.toml") or "", self.source)

    @property
    def extras(self) -> dict[str, list[str]]:
        table = table_in(self.pyproject, "project", "optional-dependencies")
        return {canonicalize_name(name): self._strings(each) for name, each in table.items()}

    @property
    def extra_names(self) -> list[str]:
        """Of those that setuptools is given, the ones that look to be for tests."""
        text = "".join(self.read(name) or "" for name in ("setup.cfg", "setup.py"))
        return [*self.extras, *_EXTRA_FOR_TESTS.findall(text.partition("extras_require")[2])]

    @property
    def lists_every_extra(self) -> bool:
        project = table_in(self.pyproject, "project")
        is_dynamic = "optional-dependencies" in str(project.get("dynamic"))
        return bool(project) and not (is_dynamic or table_in(self.pyproject, "tool", "poetry"))

    @property
    def group_names(self) -> list[str]:
        standard = map(canonicalize_name, table_in(self.pyproject, "dependency-groups"))
        return list(dict.fromkeys([*standard, *self._tools_groups]))

    def group(self, name: str) -> list[str]:
        table = table_in(self.pyproject, "dependency-groups")
        if name not in set(map(canonicalize_name, table)):
            return self._tools_groups[name]
        try:
            return list(resolve_dependency_groups(table, name))
        except (ExceptionGroup, ValueError, TypeError, LookupError) as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            raise UsageError(f"{self.source}: the group {name} is not valid: {cause}") from error

    @property
    def _tools_groups(self) -> dict[str, list[str]]:
        """Poetry's versions have a syntax of their own, so only its names are taken."""
        poetry = table_in(self.pyproject, "tool", "poetry")
        found = {
            n: list(table_in(poetry, "group", n, "dependencies")) for n in table_in(poetry, "group")
        }
        dev = table_in(self.pyproject, "tool", "uv").get("dev-dependencies")
        dev = self._strings(dev) if dev else list(table_in(poetry, "dev-dependencies"))
        return {canonicalize_name(n): each for n, each in {"dev": dev, **found}.items() if each}

    def _strings(self, value: object) -> list[str]:
        if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise UsageError(f"{self.source}: {value!r} is not a list of requirements.")
        return value


def chosen(project: Project, named: Pytest) -> Pytest:
    """Unless what is named brings pytest, it adds what the project lists its plugin in."""
    here = _on_disk(project)

    def content(kind: str, name: str) -> str:
        if kind == "requirements":
            return here.read(name) or ""
        if kind == "groups":
            return "\n".join(here.group(name) if name in here.group_names else ())
        return "\n".join(here.extras.get(name, ()))

    named = named.model_copy(
        update={k: tuple(map(canonicalize_name, getattr(named, k))) for k in ("extras", "groups")}
    )
    kinds = {
        "groups": here.group_names,
        "extras": here.extra_names,
        "requirements": _files(project),
    }
    if any(re.search(r"(?im)^pytest", content(k, n)) for k in kinds for n in getattr(named, k)):
        return named
    places = [(kind, name) for kind, names in kinds.items() for name in names]
    listing = [place for place in places if _TIMES_TESTS.search(content(*place))]
    listing.sort(key=lambda p: (not re.search("bench|perf|speed", p[1]), len(content(*p))))
    for_tests = [place for place in places if place[1] in _FOR_TESTS]
    added = {*listing[:1], *for_tests[:1]}
    update = {k: (*getattr(named, k), *sorted(n for of, n in added if of == k)) for k in kinds}
    return named.model_copy(update=update)


def install_commands(project: Project, commit: str, wanted: Pytest) -> list[str]:
    """As that commit declares them. What it lacks is taken from the working tree."""
    own, here = _in_commit(project, commit), _on_disk(project)
    commands, listed, extras = [], list(_plugins(project, commit)), []
    for name in wanted.requirements:
        is_own = own.read(name) is not None
        if not is_own and here.read(name) is None:
            raise UsageError(f"There is no requirement file {name} in {project.config.folder}.")
        file = name if is_own else str(project.config.folder / name)
        commands.append(f"{_INSTALL} -r {_literal(file)}")
    for name in wanted.groups:
        having = [each for each in (own, here) if name in each.group_names]
        listed += having[0].group(name) if having else _refuse("group", name, here.group_names)
    for name in wanted.extras:
        if name in own.extras or not own.lists_every_extra:
            extras.append(name)
        else:
            listed += (
                here.extras[name] if name in here.extras else _refuse("extra", name, own.extras)
            )
    packages = ["pytest>=7"]
    for requirement in map(_parsed, listed):
        # The index's release of the project must not be asked for.
        if canonicalize_name(requirement.name) == canonicalize_name(project.config.project):
            extras += sorted(requirement.extras)
        else:
            packages.append(str(requirement))
    brackets = _literal(f"[{','.join(extras)}]") if extras else ""
    return [
        *commands,
        f"{_INSTALL} {' '.join(map(_literal, dict.fromkeys(packages)))}",
        # One of those may depend on the project, and so have brought a release of it.
        f"in-dir={{env_dir}} {_INSTALL} --force-reinstall --no-deps {{wheel_file}}",
        f"in-dir={{env_dir}} {_INSTALL} {{wheel_file}}{brackets}",
    ]


def as_flags(wanted: Pytest) -> str:
    kinds = {"extra": wanted.extras, "group": wanted.groups, "requirements": wanted.requirements}
    return " ".join(f"--{kind} {name}" for kind, names in kinds.items() for name in names)


def file_texts(project: Project, side: Side, wanted: Pytest) -> list[str | None]:
    own, here = _in_commit(project, project.commits[side]), _on_disk(project)
    return [own.read(name) or here.read(name) for name in wanted.requirements]


def _in_commit(project: Project, commit: str) -> _Declared:
    def read(name: str) -> str | None:
        path = posixpath.join(project.config.repo_subdir or "", name)
        return project.repository.read(commit, posixpath.normpath(path))

    return _Declared(read, f"pyproject.toml in {commit[:8]}")


def _on_disk(project: Project) -> _Declared:
    folder = project.config.folder
    return _Declared(lambda name: text_on_disk(folder / name), str(folder / "pyproject.toml"))


def _files(project: Project) -> list[str]:
    folder = project.config.folder
    found = (path for depth in ("", "*/") for path in folder.glob(f"{depth}*.txt"))
    names = sorted(path.relative_to(folder).as_posix() for path in found)
    return [name for name in names if "requirements" in name]


def _plugins(project: Project, commit: str) -> Iterator[str]:
    """Head's tests run on base too, and the working tree is the nearest to head that we trust."""
    places = [(project.repository, commit), (Repository(project.root), "HEAD")]
    for name, pattern in _PLUGINS.items():
        if any(git.grep(where, pattern, *_MAY_NAME_PLUGINS) for git, where in places):
            yield name


def _parsed(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        raise UsageError(f"pyproject.toml lists {text!r}, which is no requirement.") from error


def _literal(word: str) -> str:
    """asv splits a command as a shell does, and then fills in its braces."""
    return shlex.quote(word).replace("{", "{{").replace("}", "}}")


def _refuse(kind: str, name: str, known: Iterable[str]) -> NoReturn:
    listed = ", ".join(known) or "none"
    raise UsageError(f"pyproject.toml has no {kind} named {name!r}. It has: {listed}.")
