"""Fetches from conda-forge the Pythons and the conda that a config needs and the machine lacks."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from asvbot.config.asv_config import AsvConfig
from asvbot.errors import AsvbotError
from asvbot.measure.build.cache import tools_dir

# The Action sets this.
FETCH = "ASVBOT_FETCH_TOOLS"


def missing(config: AsvConfig, environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each program's name, and the package that has it."""
    if config.environment_type == "conda" and not runs(environ.get("CONDA_EXE", "conda"), environ):
        yield "conda", "conda"
    if config.environment_type == "virtualenv":
        wanted = [*config.pythons, *(str(entry.get("python", "")) for entry in config.include)]
        for version in dict.fromkeys(wanted):
            if re.fullmatch(r"3\.\d+", version) and not runs(f"python{version}", environ):
                yield f"python{version}", f"python {version}.*"


def with_tools(
    config: AsvConfig, environ: Mapping[str, str], tell: Callable[[str], None]
) -> Mapping[str, str]:
    if not environ.get(FETCH):
        return environ
    folders = []
    for program, package in missing(config, environ):
        home = tools_dir() / program
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{home}.lock"):
            if not (home / "only" / program).exists():
                tell(f"Fetching {program} from conda-forge")
                _install(package, home / "prefix")
                # Its other programs, such as its `python3`, must not hide the machine's.
                (home / "only").mkdir(exist_ok=True)
                (home / "only" / program).symlink_to(home / "prefix/bin" / program)
        folders.append(str(home / "only"))
    return {**environ, "PATH": os.pathsep.join([*folders, environ.get("PATH", os.defpath)])}


def runs(program: str, environ: Mapping[str, str]) -> bool:
    """A version manager's shim is on PATH whether or not it has the version."""
    found = shutil.which(program, path=environ.get("PATH"))
    trial = found and subprocess.run([found, "--version"], capture_output=True, env=environ)
    return bool(trial and not trial.returncode)


def _install(package: str, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        present = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [package], virtual_packages=present)
        await rattler.install(records, prefix, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(install())
    except Exception as error:  # Its errors share no other base.
        raise AsvbotError(f"Could not fetch {package} from conda-forge: {error}") from error
