"""Installs a project for pytest: from its lock file if it has one, and the rest with uv."""

import os
import re
import shutil
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from asvbot.config.pyproject import Pyproject
from asvbot.errors import AsvbotError
from asvbot.host import conda_packages
from asvbot.host.toolbox import uv_program
from asvbot.install.process import steps
from asvbot.install.process.lock_tools import Lock, uv_for
from asvbot.install.process.pip_settings import flags_for_uv, for_uv, pip_settings
from asvbot.install.process.probing import Probe
from asvbot.install.process.steps import StepError
from asvbot.install.requests import CONDA_TYPES, Built, InstallRequest, Needs, Result, Selection
from asvbot.model import Environment


def install(request: InstallRequest, needs: Needs) -> Result:
    installers = (_Installer(request, needs, each) for each in request.recipe.selections)
    return Result(builds=tuple(each.build() for each in installers))


class _Installer:
    """Of one environment."""

    def __init__(self, request: InstallRequest, needs: Needs, selection: Selection) -> None:
        self._request, self._needs, self._own = request, needs, request.recipe.own
        self._kind, self._python = selection.type, selection.pythons[0]
        self._entry = Environment(name=selection.name, python=self._python)
        self._home = request.folder / selection.name
        self._prefix, self._checkout = self._home / "env", self._home / "project"
        self._folder, self._environ = self._checkout / request.subdir, dict(os.environ)
        self._project = Pyproject.in_folder(self._folder)
        lock = request.recipe.lock
        self._lock = Lock(self._checkout / lock, self._folder, os.environ) if lock else None
        # The versions that the lock has left. Other commits in this folder have the same lock.
        self._locked = self._home / "locked.txt"
        # What is asked for, by where it is declared.
        self._declared: dict[str, list[str]] = {}

    def build(self) -> Built:
        try:
            if self._kind == "existing":
                probe = self._probe(self._python)
                return probe.built(
                    self._entry.model_copy(update={"python": probe.python}), False, ()
                )
            probe = self._install()
        except (StepError, AsvbotError) as error:
            traceback.print_exc()
            command, output = ("", *error.args)[-2:]
            names = {re.escape(f"{self._checkout}/"): "", re.escape(f"{self._home}/"): ""}
            failure = steps.failure(command, output, self._declared, names)
            return Built(entry=self._entry, failure=failure)
        entry = self._entry.model_copy(update={"python": probe.python})
        return probe.built(entry, True, self._own, self._request.recipe.lock)

    def _install(self) -> Probe:
        assert self._request.checkout
        steps.copy_checkout(self._request.checkout, self._checkout)
        is_new = not self._locked.exists()
        self._activate(is_new)
        probe = self._probe(str(self._prefix / "bin/python"))
        if is_new:
            self._install_locked(probe)
        preferred = self._request.preferred.get(self._entry.name)
        if preferred:
            with suppress(StepError):  # One may have gone from the index.
                self._uv_install(["--no-deps"], (f"{n}=={v}" for n, v in preferred.items()))
        # uv would take its last build of a folder for the present one.
        stale = {
            name: package.url
            for name, package in probe.packages().items()
            if package.origin == "repository" and not preferred
            if package.is_editable or not is_new
        }
        self._install_the_rest(stale)
        if given := self._request.recipe.requirements:
            # The others stay as they are, unless they rule these out.
            packages = probe.packages().items()
            others = [n for n, each in packages if each.origin == "index" and n not in given]
            self._uv_install([], [*given.values(), *others])
        return self._probe(str(self._prefix / "bin/python"))

    def _activate(self, is_new: bool) -> None:
        """Makes the environment, and sets the variables of a shell in which it is active."""
        if self._lock and self._lock.is_pixis:
            name = self._needs.groups[0]
            self._environ |= self._lock.pixis_variables(name, self._home / "pixi")
            self._prefix = Path(self._environ["CONDA_PREFIX"])
            return
        if is_new:
            shutil.rmtree(self._prefix, ignore_errors=True)
        if is_new and self._kind in CONDA_TYPES:
            conda_packages.install([f"python={self._python}"], [], self._prefix, print)
        elif is_new:
            python = shutil.which(f"python{self._python}") or self._python
            venv = [uv_program(), "venv", "--no-config", "--no-project", f"--python={python}"]
            steps.run([*venv, self._prefix], self._home, self._environ)
        path = os.pathsep.join([str(self._prefix / "bin"), self._environ["PATH"]])
        self._environ |= {"VIRTUAL_ENV": str(self._prefix), "PATH": path}

    def _install_locked(self, probe: Probe) -> None:
        if self._lock and not self._lock.is_pixis:
            self._lock.install(self._prefix, self._needs, self._request.recipe)
        pins = (
            f"{name}=={package.version}\n"
            for name, package in (probe.packages().items() if self._lock else ())
            if package.files and package.origin in ("index", "system") and name not in self._own
        )
        self._locked.write_text("".join(pins), "utf-8")

    def _install_the_rest(self, stale: Mapping[str, str]) -> None:
        """In one resolution, so that no requirement can undo another."""
        needs, lock, project, wheel = self._needs, self._lock, self._project, self._request.wheel
        urls = {name: (self._checkout / place).as_uri() for name, place in self._own.items()}
        urls |= {self._request.project: wheel.as_uri()} if wheel else {}
        root = [(wheel or self._folder).as_uri()] if wheel or project.is_package else []
        flags = [f"--reinstall-package={name}" for name in stale]
        wanted = [f"{n} @ {url}" for n, url in stale.items() if n != self._request.project]
        listed = {source: list(lines) for source, lines in needs.listed.items()}
        done = lock.covered(needs) if lock else Needs()
        if lock and lock.resolves_project:
            if root and not wheel and lock.file.name == "poetry.lock":
                root = [self._build_wheel().as_uri()]
            if root or wanted:
                self._uv_install(["--no-deps", *flags], [*root, *wanted])
            flags, wanted = [], []
            listed |= {
                f"the extra {n}": project.extras[n] for n in {*needs.extras} - {*done.extras}
            }
        elif root:
            wanted.append(root[0] + f"[{','.join(needs.extras)}]" * bool(needs.extras))
        elif project.table("project"):
            flags += ["--requirements=pyproject.toml", *(f"--extra={n}" for n in needs.extras)]
        else:
            listed["the project"] = project.dependencies
        for name in sorted({*needs.groups} - {*done.groups}):
            if project.is_uvs_group(name):
                flags.append(f"--group={name}")
            else:
                listed[f"the group {name}"] = project.groups[name]()
        self._declared = self._all_declared() | listed
        flags += [f"--requirements={file}" for file in needs.files]
        own = self._write("own.txt", (f"{name} @ {url}" for name, url in urls.items()))
        flags += [f"--constraints={own}", f"--constraints={self._locked}"]
        if needs.beside:
            # As in that job, they may ask for another version of the project than this one.
            excluded = self._write("excluded.txt", urls)
            self._uv_install(
                [f"--excludes={excluded}", f"--constraints={self._locked}"], needs.beside
            )
        elif not lock and self._kind not in CONDA_TYPES:
            flags.append("--exact")
        self._uv_install(flags, [*wanted, *needs.members, *chain(*listed.values())])

    def _build_wheel(self) -> Path:
        """uv builds a `[project]` table that only Poetry finds valid, but does not install one."""
        folder, settings = self._checkout / ".git/wheel", pip_settings(self._environ)
        command = [uv_program(), "build", "--wheel", "--no-sources", f"--out-dir={folder}"]
        environ = for_uv(settings, installs=False) | self._environ
        steps.run([*command, f"--python={self._prefix}"], self._folder, environ)
        return next(folder.glob("*.whl"))

    def _all_declared(self) -> dict[str, list[str]]:
        needs, project = self._needs, self._project
        texts = {name: project.read(name) or "" for name in needs.files}
        texts[self._request.recipe.lock] = self._locked.read_text("utf-8")
        return {
            **{name: text.splitlines() for name, text in texts.items()},
            "the project": project.dependencies,
            **{f"the extra {n}": project.extras.get(n, []) for n in needs.extras},
            **{f"the group {n}": project.groups.get(n, list)() for n in needs.groups},
        }

    def _uv_install(self, flags: list[str], requirements: Iterable[str]) -> None:
        settings = pip_settings(self._environ)
        environ = for_uv(settings, installs=True)
        if self._project.table("tool", "uv").get("index"):  # Its authors rely on uv's way.
            environ.pop("UV_INDEX_STRATEGY", None)
        environ |= self._environ | {"UV_LINK_MODE": "copy"}
        command = [*uv_for(self._folder), "pip", "install", f"--python={self._prefix}", *flags]
        command += ["--no-editable", f"--requirements={self._write('wanted.txt', requirements)}"]
        command += [
            *flags_for_uv(settings),
            *["--compile-bytecode"] * self._request.recipe.compiles,
        ]
        steps.run(command, self._folder, environ)

    def _write(self, name: str, lines: Iterable[str]) -> Path:
        (self._home / name).write_text("\n".join(lines), "utf-8")
        return self._home / name

    def _probe(self, python: str) -> Probe:
        folder = self._request.folder
        return Probe.by(lambda words: steps.run([python, *words], folder, self._environ, True))
