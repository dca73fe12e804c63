"""Finds the Pythons and the programs that a build needs, or fetches them from conda-forge."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from asvbot.errors import AsvbotError
from asvbot.host import conda_packages, seals
from asvbot.host.cache import tools_dir
from asvbot.host.sandbox import confined, unconfined

OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_PROGRAMS = ("conda", "git-lfs", "pixi")
_FETCH = "ASVBOT_FETCH_TOOLS"


@dataclass
class Toolbox:
    environ: Mapping[str, str]
    # Where the build runs, which decides what a version manager's shim does.
    folder: Path
    sandbox: bool = False
    tell: Callable[[str], None] = lambda news: None
    # It takes conda-forge's Python even where the machine has that version.
    fetches_python: bool = False
    has_fetched_python: bool = False
    _folders: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        """`PATH`, with all that has been provided."""
        return os.pathsep.join([*self._folders, self.environ.get("PATH", os.defpath)])

    def runs(self, program: str) -> bool:
        """A version manager's shim is on PATH whether or not it has the version."""
        found = shutil.which(program, path=self.path)
        if not found or os.path.samefile(found, sys.executable):
            return bool(found)
        command = [found, "--version"]
        start = confined(command, self.environ, Path("/")) if self.sandbox else None
        with start or unconfined(command, self.environ) as how:
            trial = subprocess.run(**how, capture_output=True, cwd=self.folder)
        return not trial.returncode

    def provide(self, program: str) -> str:
        """Says why not, if it cannot."""
        must_fetch = self.fetches_python and _package_of(program).startswith("python")
        if not must_fetch and self.runs(program):
            return ""
        is_own = program == f"python{OWN_PYTHON}" and not must_fetch
        own = os.path.realpath(sys.executable)
        own_name = f"python-{hashlib.sha256(os.fsencode(own)).hexdigest()[:16]}"
        home = tools_dir() / (own_name if is_own else program)
        if not (is_own or (package := _package_of(program))):
            return f"no {program} on PATH runs"
        # Its other programs, such as its `python3`, must not hide the machine's.
        link = home / "only" / program
        with seals.kept(home, left_out=("pkgs", "conda-meta", "__pycache__")):
            if not link.exists():
                shutil.rmtree(home, ignore_errors=True)
                if not is_own and (reason := self._fetch(package, home / "prefix")):
                    return f"no {program} on PATH runs, and {reason}"
                link.parent.mkdir(parents=True)
                if is_own:  # Through a link, a moved Python makes environments with no stdlib.
                    link.write_text(f'#!/bin/sh\nexec {shlex.quote(own)} "$@"\n')
                    link.chmod(0o755)
                else:
                    link.symlink_to(home / "prefix/bin" / program)
        self._folders.append(str(link.parent))
        self.has_fetched_python |= program.startswith("python") and not is_own
        return ""

    def _fetch(self, package: str, prefix: Path) -> str:
        if self.environ.get(_FETCH) == "0":
            return f"{_FETCH}=0 forbids fetching one"
        self.tell(f"Fetching {package.removesuffix('.*')} from conda-forge")
        try:
            conda_packages.install([package], ["conda-forge", "nodefaults"], prefix, self.tell)
        except AsvbotError as error:
            return f"fetching it from conda-forge failed ({' '.join(str(error).split())[:200]})"
        return ""


def _package_of(program: str) -> str:
    version = re.fullmatch(r"python(3\.\d+t?)", program)
    return f"python {version[1]}.*" if version else program * (program in _PROGRAMS)


def uv_program() -> str:
    import uv  # An `existing` environment does without, as on a GPU machine with no network.

    return uv.find_uv_bin()
