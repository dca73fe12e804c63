"""Steers asv's install of one commit, so that all that is declared holds."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from asv.util import ProcessError, interpolate_command
from packaging.requirements import Requirement

from asvbot.config.pyproject import Pyproject, package_name
from asvbot.errors import UsageError
from asvbot.install.process.asv_commands import EVERY_WHEEL
from asvbot.install.process.declarations import requirement_of
from asvbot.install.process.lock_tools import Lock
from asvbot.install.process.probing import Probe
from asvbot.install.process.steps import StepError
from asvbot.install.requests import CONDA_TYPES, InstallRequest, Needs

_UPGRADING = ("-U", "--upgrade", "--force-reinstall", "--reinstall", "-I", "--ignore-installed")
_PIP_INSTALL = re.compile(r"((\S*/)?python[\d.]* -m ?)?(uv )?pip3? install ")


class AsvInstall:
    """Of one environment."""

    def __init__(
        self, environment: Any, name: str, request: InstallRequest, probe: Callable[[], Probe]
    ) -> None:
        self._environment, self._request, self._probe = environment, request, probe
        self._preferred = request.preferred.get(name, {})
        self._folder = Path(environment._build_root, request.subdir)
        self._is_conda = environment.tool_name in CONDA_TYPES
        has_lock = environment.tool_name in ("virtualenv", "uv")
        self.lock = request.recipe.lock * has_lock
        entries = (self._entry(*each) for each in environment.requirements.items())
        self._matrix = {package_name(each.name): each for each in entries if each}
        self._pins = {name: each for name, each in self._matrix.items() if each.specifier}

    def run(self, config: Any, repo: Any) -> None:
        environment = self._environment
        # asv installs the build requirements too, and they would replace a pin.
        for key in list(environment._base_requirements):
            if (found := requirement_of(key, "")) and package_name(found.name) in self._pins:
                del environment._base_requirements[key]
        environment.create()
        install, interpolate = environment._install_project, environment._interpolate_commands
        environment._install_project = lambda *arguments: self._install(install, *arguments)
        environment._interpolate_commands = lambda each: self._interpolated(interpolate, each)
        if self._preferred:
            environment._set_installed_commit_hash(None)
        environment.install_project(config, repo, self._request.commit)

    def declared(self) -> dict[str, list[str]]:
        given = self._request.recipe.requirements
        found = {"the config's matrix": [str(p) for n, p in self._pins.items() if n not in given]}
        found["the command line"] = list(given.values())
        with suppress(UsageError):
            found["the project"] = Pyproject.in_folder(self._folder).dependencies
        commands = " ".join(self._environment._install_command or ())
        return found | {"`install_command`": [word.strip("'\"") for word in commands.split()]}

    def _entry(self, key: str, pin: str) -> Requirement | None:
        is_prefix = self._is_conda and not key.startswith("pip+") and re.fullmatch(r"[\d.]+", pin)
        return requirement_of(key, f"{pin}.*" if is_prefix else pin)

    def _install(self, install: Callable[..., None], *arguments: Any) -> None:
        environment, probe = self._environment, self._probe()
        # They keep their version from one commit to the next, so pip would leave them.
        if left := self._request.recipe.own.keys() & probe.packages().keys():
            self._pip("uninstall", "-y", *sorted(left))
        if self._preferred:
            with suppress(ProcessError):  # One may have gone from the index.
                self._pip(
                    "install", "--no-deps", *(f"{n}=={v}" for n, v in self._preferred.items())
                )
        if self.lock:
            self._install_locked()
        if not self._is_conda and self._broken_pins(probe):
            self._pip("install", *map(str, self._matrix.values()))
        run, constraints = environment.run_executable, Path(environment._path, "constraints.txt")
        pins = (f"{name}{each.specifier}" for name, each in self._pins.items())
        constraints.write_text("\n".join([*pins, *self._own_packages()]), "utf-8")

        def constrained(executable: str, words: list[str], **options: Any) -> Any:
            if _PIP_INSTALL.match(" ".join([executable, *words])):
                words = [each for each in words if not (self._preferred and each in _UPGRADING)]
                words += ["-c", str(constraints)] * bool(constraints.stat().st_size)
            return run(executable, words, **options)

        environment.run_executable = constrained
        try:
            install(*arguments)
        finally:
            environment.run_executable = run
        for said in self._broken_pins(probe):
            raise StepError("", f"The environment is to have {said} by `install_command`.")

    def _install_locked(self) -> None:
        """Once, since other commits in this environment have the same lock."""
        prefix, file = Path(self._environment._path), Path(self._environment._build_root, self.lock)
        if (done := prefix / "locked").exists():
            return
        environ = {**os.environ, **self._environment.build_env_vars}
        lock = Lock(file, self._folder, environ)
        lock.install(prefix, Needs(), self._request.recipe)
        versions = lock.versions()
        open_ = self._matrix.keys() - self._pins.keys() - self._request.recipe.own.keys()
        if pins := [f"{n}=={v}" for n in open_ if len(versions[n]) == 1 for v in versions[n] if v]:
            self._pip("install", *sorted(pins))
        done.touch()

    def _broken_pins(self, probe: Probe) -> list[str]:
        packages = probe.packages()
        return [
            f"{pin}, and that is replaced with {packages[name].version}"
            for name, pin in self._pins.items()
            if name in packages and packages[name].origin == "index" and not pin.marker
            if not pin.specifier.contains(packages[name].version, prereleases=True)
        ]

    def _own_packages(self) -> Iterable[str]:
        """All but the project, each from the build's wheel of it or else from its folder."""
        root, own = Path(self._environment._build_root), self._request.recipe.own
        urls = {
            n: (root / place).as_uri() for n, place in own.items() if root / place != self._folder
        }
        wheels = {package_name(each.name.partition("-")[0]): each for each in self._wheels()}
        urls |= {name: wheel.as_uri() for name, wheel in wheels.items() if name in urls}
        return (f"{name} @ {url}" for name, url in urls.items() if name != self._request.project)

    def _wheels(self) -> list[Path]:
        folder = self._environment._global_env_vars.get("ASV_BUILD_CACHE_DIR")
        return sorted(Path(folder).glob("*.whl")) if folder else []

    def _interpolated(self, interpolate: Callable[[list[str]], Any], commands: Any) -> Any:
        """asv refuses a build with several wheels. `{wheel_file}` is then the project's own."""
        commands, wheels = [commands] if isinstance(commands, str) else commands, self._wheels()
        own = [
            each
            for each in wheels
            if package_name(each.name.partition("-")[0]) == self._request.project
        ]
        every = " ".join(shlex.quote(f"{{build_cache_dir}}/{each.name}") for each in wheels)
        commands = [each.replace(EVERY_WHEEL, every or "{wheel_file}") for each in commands or ()]
        if len(wheels) < 2:
            return interpolate(commands)
        variables = self._environment._global_env_vars
        names = {key[4:].lower(): value for key, value in variables.items() if key != "ASV"}
        names |= {"wheel_file": str(own[0])} if len(own) == 1 else {}
        return [interpolate_command(each, names) for each in commands]

    def _pip(self, *words: str) -> None:
        environ = {**os.environ, **self._environment.build_env_vars}
        self._environment.run(["-m", "pip", *words], env=environ, cwd=str(self._request.folder))
