"""Which environments to build: those that `-E` names, or by default one Python's."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace

from asvbot.config.asv_config import AsvConfig
from asvbot.config.pytest_config import PytestConfig
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError
from asvbot.host.toolbox import OWN_PYTHON
from asvbot.install.requests import CONDA_TYPES, Selection

TYPES = (*CONDA_TYPES, "existing", "uv", "virtualenv")
_HOW = "Choose with --python, or with `environments` in the settings."


@dataclass
class Matrix:
    selections: list[Selection] = field(default_factory=list)
    # Those of the config that the default leaves out.
    other_pythons: list[str] = field(default_factory=list)
    # A line for each Python that cannot be had: where another stands in for it, and where not.
    replaced: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def choose(config: SuiteConfig, specs: Sequence[str], provide: Callable[[str], str]) -> Matrix:
    """`provide` makes a program available, or says why not."""
    if not isinstance(config, AsvConfig):
        assert isinstance(config, PytestConfig)
        return Matrix([_for_pytest(each, config, provide) for each in dict.fromkeys(specs or [""])])
    chooser = _Chooser(config, provide)
    for spec in dict.fromkeys(specs):
        chooser.add(_spelled_out(spec.strip(), config.environment_type))
    if not specs:
        chooser.add(config.environment_type, one_python=True)
    matrix = chooser.matrix
    if matrix.missing and not any(each.pythons or each.include for each in matrix.selections):
        raise UsageError("\n".join(matrix.missing))
    return matrix


def _for_pytest(spec: str, config: PytestConfig, provide: Callable[[str], str]) -> Selection:
    """It is named as asv would name it, so that asv can show the results."""
    kind, _, python = _spelled_out(spec.strip().replace("-py3", ":3"), "virtualenv").partition(":")
    if kind not in TYPES:
        raise UsageError(_no_such_type(kind))
    if kind == "existing":
        found = shutil.which(sys.executable if python in ("", "same") else python)
        if not found:
            raise UsageError(f"There is no program {python}. {_HOW}")
        python = os.path.abspath(found)
    python = python or config.python
    if kind in ("virtualenv", "uv") and (reason := provide(_program(python))):
        raise UsageError(f"Python {python} is skipped: {reason}. {_HOW}")
    name = re.sub(r'[<>:"/\\^|?*\x00-\x1f]', "_", f"{kind}-py{python}")
    return Selection(type=kind, pythons=(python,), name=name)


def _program(python: str) -> str:
    return python if python.startswith(("pypy", "/")) else f"python{python}"


def _no_such_type(kind: str) -> str:
    return f"There is no environment type {kind!r}. Give -E one of {', '.join(TYPES)}."


def _spelled_out(spec: str, usual: str) -> str:
    """As TYPE, TYPE:PYTHON or an environment's name."""
    kind, has_colon, python = spec.partition(":")
    if not has_colon and re.match(r"\d|py(thon|py)|all$|same$|.*/", spec):
        kind, python = "", spec
    elif not has_colon:
        return spec or usual
    own_kind = usual.partition(":")[0]
    if python in ("all", ""):
        return kind or usual
    if "/" in python:
        # Not resolved: a virtual environment's Python is a link.
        return f"{kind or 'existing'}:{os.path.abspath(os.path.expanduser(python))}"
    if not kind and re.match(r"same$|python", python):
        return f"existing:{python}"
    is_version = (kind or own_kind) == "existing" and python[0].isdigit()
    return f"{kind or own_kind}:{'python' * is_version}{python}"


class _Chooser:
    def __init__(self, config: AsvConfig, provide: Callable[[str], str]) -> None:
        self._config, self._provide, self.matrix = config, provide, Matrix()
        self._reasons: dict[str, str] = {}

    def add(self, spec: str, one_python: bool = False) -> None:
        config, (kind, _, python) = self._config, spec.partition(":")
        name = spec if "-py" in kind else ""
        if name:
            spec = config.environment_type
            kind, _, python = spec.partition(":")
        if kind not in TYPES and not config.plugins:
            raise UsageError(_no_such_type(kind))
        if kind == "existing":
            if python not in ("", "same") and not shutil.which(_from(config, python)):
                raise UsageError(f"There is no program {python}. {_HOW}")
            self.matrix.selections.append(Selection(type=spec, pythons=("same",), name=name))
            return
        listed = [python] if python else self._not_excluded(kind)
        include = [] if python else config.include
        if name:
            listed = [each for each in listed if f"-py{each.removeprefix('py')}" in name]
            include = [each for each in include if f"-py{each.get('python')}" in name]
        pythons = self._one_of(listed, kind) if one_python else self._available(listed, kind)
        included = self._available([str(each.get("python", "")) for each in include], kind)
        if pythons or not python:
            include = [each for each in include if str(each.get("python", "")) in included]
            selection = Selection(type=spec, pythons=pythons, include=include, name=name)
            self.matrix.selections.append(selection)

    def _one_of(self, listed: Sequence[str], kind: str) -> list[str]:
        """The same on every machine that can have it, so that shards and runs agree."""
        ranked = sorted(listed, key=_preference)
        chosen = next((each for each in ranked if not self._why_not(each, kind)), None)
        if chosen is None:
            return self._available(listed, kind)
        self.matrix.replaced += [self._reasons[each] for each in ranked[: ranked.index(chosen)]]
        self.matrix.other_pythons += [each for each in listed if each != chosen]
        return [chosen]

    def _available(self, pythons: Sequence[str], kind: str) -> list[str]:
        reasons = {each: self._why_not(each, kind) for each in pythons}
        missing = self.matrix.missing
        missing += [reason for reason in reasons.values() if reason and reason not in missing]
        return [each for each, reason in reasons.items() if not reason]

    def _why_not(self, python: str, kind: str) -> str:
        if kind in CONDA_TYPES or not python:
            return ""
        if python not in self._reasons:
            reason = self._provide(_program(python))
            self._reasons[python] = reason and f"Python {python} is skipped: {reason}. {_HOW}"
        # uv and plugins have their own ways to a Python.
        return self._reasons[python] if kind == "virtualenv" else ""

    def _not_excluded(self, kind: str) -> list[str]:
        from asv.environment import iter_matrix
        from asv.util import UserError

        config = self._config
        rules = SimpleNamespace(matrix=config.matrix, exclude=config.exclude, include=[])
        try:
            return [each for each in config.pythons if any(iter_matrix(kind, [each], rules))]
        except (UserError, re.error, AttributeError) as error:
            raise UsageError(f"{config.path}: `matrix` or `exclude` is wrong: {error}") from error


def _from(config: AsvConfig, program: str) -> str:
    return str(config.folder / program) if "/" in program else program


def _preference(python: str) -> tuple[bool, bool, int]:
    """Our own Python, which needs no fetching; the nearest newer one; the nearest older one."""
    found = re.fullmatch(r"3\.(\d+)(\.\d+)?", python)
    distance = int(found[1]) - int(OWN_PYTHON[2:]) if found else 0
    return not found, distance < 0, abs(distance)
