"""Which of a project's extras, groups and requirement files its pytest suite needs."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NoReturn

from packaging.utils import canonicalize_name

from asvbot.config.pyproject import Pyproject, package_name
from asvbot.config.settings import Pytest
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.install.locks import pixi_environments
from asvbot.install.requests import Needs
from asvbot.model import SideName
from asvbot.project.commits import Project
from asvbot.project.packages import pyproject_in

_TIMING_PLUGINS = {"pytest_benchmark", "pytest_codspeed"}
# A suite that names one may import it, or use its options.
_SIGNS_OF_PLUGINS = {
    "pytest-benchmark": "pytest[-_]benchmark|--benchmark-",
    "pytest-codspeed": "pytest[-_]codspeed|--codspeed",
}
_MAY_NAME_PLUGINS = ("*.py", "*.toml", "*.ini", "*.cfg", "*.txt", "*.yml", "*.yaml")
_FOR_TESTS = re.compile(r"(.*[/_-])?test(s|ing)?([_-]requirements)?\.txt|test(s|ing)?")
_APPLICATIONS = ("requirements", "requirements.txt")
_FOR_BENCHMARKS = re.compile("bench|perf|speed")

# A setting under [pytest], and one of its names.
_Place = tuple[str, str]


def chosen(project: Project, side: SideName, named: Pytest, lock: str = "") -> Pytest:
    """What the user or else the project's own job names, and what the tests still lack."""
    if lock.endswith("pixi.lock"):
        return named.model_copy(update={"groups": named.groups or _pixis(project, side, lock)})
    here, places = Pyproject.in_folder(project.config.folder), _places(project)
    taken = [("requirements", name) for name in named.requirements]
    taken += [(k, canonicalize_name(n)) for k in ("extras", "groups") for n in getattr(named, k)]

    def has(names: Iterable[str]) -> bool:
        return any(not places.get(each, set()).isdisjoint(names) for each in taken)

    def take_one_with(names: Iterable[str]) -> None:
        having = [each for each in places if not places[each].isdisjoint(names)]
        having.sort(key=lambda p: (not _FOR_BENCHMARKS.search(p[1]), len(places[p])))
        taken.extend(having[:1] if not has(names) else ())

    if not has({"pytest", *_TIMING_PLUGINS}):
        job = project.test_files["head"].job
        taken += [(kind, name) for kind, name in places if name in job.names(kind)]
        if "--all-extras" in job.script:
            taken += [each for each in places if each[0] == "extras"]
        take_one_with(_TIMING_PLUGINS)
        taken += [each for each in places if _FOR_TESTS.fullmatch(each[1])][:1]
        take_one_with({"pytest"})
    # An application often has them nowhere else.
    if not (lock or here.dependencies or here.is_package) and _APPLICATIONS in places:
        taken.append(_APPLICATIONS)
    known = {*map(_name_in, here.dependencies), *project.own_packages["head"], "pytest"}
    for module in sorted(_imports(project) - known):
        take_one_with({module, f"py{module}", f"python_{module}"})
    kinds = ("extras", "groups", "requirements")
    update = {k: tuple(dict.fromkeys(name for of, name in taken if of == k)) for k in kinds}
    return named.model_copy(update=update)


def needs_of(project: Project, side: SideName, wanted: Pytest, lock: str = "") -> Needs:
    """As that side's commit declares them. What it lacks is taken from the working tree."""
    commit, folder = project.commits[side], project.config.folder
    own = pyproject_in(project.repository, commit, project.subdir)
    here = Pyproject.in_folder(folder)
    listed = {"asvbot itself": ["pytest>=7", *_plugins(project, commit)]}
    extras, groups, files = [], [], []
    for name in wanted.requirements:
        is_own = own.read(name) is not None
        if not (is_own or (folder / name).is_file()):
            raise UsageError(f"There is no requirement file {name} in {folder}.")
        files.append(name if is_own else str(folder / name))
    for name in wanted.groups:
        if name in own.groups or lock.endswith("pixi.lock"):
            groups.append(name)
        elif name in here.groups:
            listed[f"the group {name}"] = here.groups[name]()
        else:
            _refuse("group", name, here.groups)
    for name in wanted.extras:
        if name in own.extras or not (own.lists_every_extra or lock):
            extras.append(name)
        elif name in here.extras:
            listed[f"the extra {name}"] = here.extras[name]
        else:
            _refuse("extra", name, own.extras)
    imported, root = _imports(project), package_name(project.config.project)
    members = [
        name
        for name, place in project.own_packages[side].items()
        if name != root
        and not imported.isdisjoint({name, *_modules_in(place, project.files[side])})
    ]
    beside = project.test_files[side].job.packages
    needs = {"extras": extras, "groups": groups, "files": files, "listed": listed}
    return Needs.model_validate(needs | {"members": members, "beside": beside})


def as_flags(wanted: Pytest) -> str:
    kinds = {"extra": wanted.extras, "group": wanted.groups, "requirements": wanted.requirements}
    return " ".join(f"--{kind} {name}" for kind, names in kinds.items() for name in names)


def _places(project: Project) -> dict[_Place, set[str]]:
    """The names of the packages that each lists."""
    folder = project.config.folder
    here, texts = Pyproject.in_folder(folder), {}
    for name, read in here.groups.items():
        with suppress(UsageError):  # Said if it is asked for.
            texts["groups", name] = read()
    texts |= {("extras", name): listed for name, listed in here.extras.items()}
    for file in sorted(path for depth in ("", "*/") for path in folder.glob(f"{depth}*.txt")):
        if "requirements" in (name := file.relative_to(folder).as_posix()):
            texts["requirements", name] = file.read_text("utf-8-sig", "replace").splitlines()
    return {place: set(map(_name_in, lines)) - {""} for place, lines in texts.items()}


def _pixis(project: Project, side: SideName, lock: str) -> tuple[str, ...]:
    """The smallest of its environments that has a timing plugin, or else pytest."""
    found = pixi_environments(project.repository.read(project.commits[side], lock) or "")

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        patterns = ("pytest.(benchmark|codspeed)", r"pytest-\d")
        plugin, pytest = (any(re.match(p, file) for file in found[name]) for p in patterns)
        return not plugin, not pytest, not re.search("bench|test", name), len(found[name])

    return (min(found, key=rank, default="default"),)


def _name_in(requirement: str) -> str:
    found = re.match(r"\s*(\w[\w.-]*)", requirement)
    return package_name(found[1]) if found else ""


def _imports(project: Project) -> set[str]:
    """The top-level modules that the files with benchmarks, and their conftests, import."""
    names: set[str] = set()
    for files in project.test_files.values():
        for text in files.texts.values():
            with suppress(SyntaxError, ValueError, RecursionError):
                names.update(_imported_by(ast.parse(text.removeprefix("\ufeff"))))
    return {package_name(name.partition(".")[0]) for name in names} - sys.stdlib_module_names


def _imported_by(tree: ast.AST) -> Iterator[str]:
    """Not within `try` or `if`, where the tests can do without it."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("importorskip"):
            yield from (str(a.value) for a in node.args[:1] if isinstance(a, ast.Constant))
        elif not isinstance(node, ast.Try | ast.If):
            yield from _imported_by(node)


def _modules_in(folder: str, files: Mapping[str, str]) -> set[str]:
    pattern = re.compile(rf"{re.escape(f'{folder}/'.removeprefix('./'))}(?:src/)?(\w+)(/.*)?\.py")
    found = {each[1] for each in map(pattern.fullmatch, files) if each}
    return found - {"tests", "test", "setup", "conftest", "benchmarks"}


def _plugins(project: Project, commit: str) -> Iterator[str]:
    """Head's tests run on base too, and the working tree is the nearest to head that we trust."""
    places = [(project.repository, commit), (Repository(project.root), "HEAD")]
    for name, pattern in _SIGNS_OF_PLUGINS.items():
        if any(git.grep(where, pattern, *_MAY_NAME_PLUGINS) for git, where in places):
            yield name


def _refuse(kind: str, name: str, known: Iterable[str]) -> NoReturn:
    listed = ", ".join(known) or "none"
    raise UsageError(f"pyproject.toml has no {kind} named {name!r}. It has: {listed}.")
