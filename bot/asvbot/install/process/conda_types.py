"""asv's `conda` and `rattler` types, and the `mamba` that it dropped, with no conda installed."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from asv import environment, util

from asvbot.errors import AsvbotError
from asvbot.host import conda_packages
from asvbot.install.process.steps import StepError
from asvbot.install.requests import CONDA_TYPES

_PYTHON = re.compile(r"python(\s|[=<>!~]|$)")


class CondaEnvironment(environment.Environment):  # type: ignore[misc]
    matches_python_fallback = False
    # The environment file's Python stands, since nobody has asked for one.
    keeps_files_python = False
    warn: Callable[[str], None]

    def __init__(self, conf: Any, python: str, requirements: Any, variables: Any) -> None:
        self._python, self._requirements = python, requirements
        self._channels, self._file = conf.conda_channels, conf.conda_environment_file
        super().__init__(conf, python, requirements, variables)

    def _setup(self) -> None:
        channels, specs, pip_lines = _read(self._file) if self._file else ([], [], [])
        pinned = [spec for spec in specs if _PYTHON.match(spec) and spec != "python"]
        python = pinned if pinned and self.keeps_files_python else [f"python={self._python}"]
        wanted = {**self._requirements, **self._base_requirements}
        own = {name: pin for name, pin in wanted.items() if not name.startswith("pip+")}
        # The matrix overrules the file.
        overruled = {"python", *map(_name_in, own)}
        specs = [*python, "wheel", "pip", *(s for s in specs if _name_in(s) not in overruled)]
        specs += [_spec(name, pin) for name, pin in own.items()]
        named = [spec.partition("::")[0] for spec in specs if "::" in spec]
        channels = [*channels, *self._channels, *named]
        try:
            conda_packages.install(specs, channels, Path(self._path), type(self).warn)
        except AsvbotError as error:
            flags = [f"--channel={name}" for name in dict.fromkeys([*channels, "conda-forge"])]
            raise StepError(shlex.join(["conda", "create", *flags, *specs]), str(error)) from error
        variables = {**os.environ, **self.build_env_vars}
        if pip_lines:
            words = (shlex.split(line) if line.startswith("-") else [line] for line in pip_lines)
            arguments = ["-m", "pip", "install", *(word for line in words for word in line)]
            self.run(arguments, env=variables, cwd=str(Path(self._file).parent))
        for name in [name for name in wanted if name not in own]:
            declaration = util.ParsedPipDeclaration(f"{name[4:]} {wanted[name]}")
            util.construct_pip_call(
                lambda arguments: self.run(["-m", "pip", *arguments], env=variables), declaration
            )()

    def run(self, args: list[str], **options: Any) -> Any:
        return self.run_executable("python", args, **options)

    def run_executable(self, executable: str, args: list[str], **options: Any) -> Any:
        if executable == "conda":
            executable = shutil.which("conda") or executable
        options["env"] = {**options.get("env", os.environ), "PYTHONNOUSERSITE": "True"}
        return super().run_executable(executable, args, **options)


def take_over(warn: Callable[[str], None]) -> None:
    """A plugin's own type stays."""
    CondaEnvironment.warn = warn
    taken = set()
    for kind in util.iter_subclasses(environment.Environment):
        if not kind.__module__.startswith("asv."):
            taken.add(vars(kind).get("tool_name"))
    ours = [type(n, (CondaEnvironment,), {"tool_name": n}) for n in set(CONDA_TYPES) - taken]
    by_name, asvs = (
        {vars(k)["tool_name"]: k for k in ours},
        environment.get_environment_class_by_name,
    )
    environment.get_environment_class_by_name = lambda name: by_name.get(name) or asvs(name)


def _spec(name: str, pin: str) -> str:
    """conda takes a wildcard with no operator before it."""
    pin = re.sub(r"==(?=[\w.]+\*)", "", pin)
    return f"{name}{(' ' if '*' in pin else '=') * pin[:1].isdigit()}{pin}"


def _name_in(spec: str) -> str:
    return re.split(r"[\s=<>!~\[]", spec.rpartition("::")[2])[0].lower()


def _read(file: str) -> tuple[list[str], list[str], list[str]]:
    """An environment file's channels, conda packages, and lines for pip."""
    try:
        content = yaml.load(Path(file).read_bytes(), yaml.BaseLoader)
        entries = content.get("dependencies") or []
        if not isinstance(entries, list):
            raise TypeError("`dependencies` is not a list")
        pip_lines = [line for each in entries if not isinstance(each, str) for line in each["pip"]]
        specs = [each for each in entries if isinstance(each, str)]
        return list(content.get("channels") or ()), specs, pip_lines
    except (yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError) as error:
        raise util.UserError(f"{file} is not a valid conda environment file: {error}") from error
