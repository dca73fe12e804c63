"""Runs the plainest commands of pip and build through uv, which takes a fraction of their time.

Whatever uv might do otherwise, or fails at, is left to the command itself.
"""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from asv.util import TIMEOUT_RETCODE, ProcessError
from packaging.requirements import Requirement

from asvbot.host.toolbox import uv_program
from asvbot.install.process.pip_settings import VARIABLES, for_uv, is_on, pip_settings

# pip's settings with no bearing on what is installed.
_NO_BEARING = """
    timeout default-timeout retries cache-dir no-cache-dir compile no-compile progress-bar
    quiet verbose no-color no-input disable-pip-version-check root-user-action user
    break-system-packages require-virtualenv no-warn-script-location
    no-python-version-warning config-file
""".split()  # noqa: SIM905
_KEPT_VARIABLES = ("UV_CACHE_DIR", "UV_NATIVE_TLS", "UV_HTTP_TIMEOUT")
_SAME_SWITCHES = ("--no-deps", "--no-build-isolation", "--no-index")
_LIKE_PIP = ("--force-pep517", "--no-create-gitignore")


def speed_up(environment: Any, compiles: bool) -> None:
    run = environment.run_executable
    is_trusted = True

    def run_executable(executable: str, args: list[str], **options: Any) -> Any:
        nonlocal is_trusted
        environ = options.get("env", os.environ)
        settings = pip_settings(environ)
        cwd = Path(options.get("cwd") or "")
        if is_trusted and (words := translated([executable, *args], settings, compiles, cwd)):
            ours = {k: v for k, v in environ.items() if k[:3] != "UV_" or k in _KEPT_VARIABLES}
            ours |= for_uv(settings, installs=words[0] == "pip")
            # Links would let a build write into uv's cache.
            ours |= {"UV_LINK_MODE": "copy", "UV_PYTHON": environment.find_executable("python")}
            try:
                return run(uv_program(), words, **options | {"env": ours})
            except ProcessError as error:
                if error.retcode == TIMEOUT_RETCODE:
                    raise
                is_trusted = False
        return run(executable, args, **options)

    environment.run_executable = run_executable


def translated(
    command: Sequence[str], settings: Mapping[str, str], compiles: bool = False, cwd: Path = Path()
) -> list[str] | None:
    """uv's arguments for the same result."""
    words = re.sub(r"^python3?\0-m\0?|^(?=pip3?\0)", "\0", "\0".join(command)).split("\0")
    if words[0] or not settings.keys() <= {*VARIABLES, *_NO_BEARING}:
        return None
    common = ["--no-config", "--no-sources", "--index-strategy=unsafe-best-match"]
    compiles &= is_on(settings.get("compile", "1"))
    with suppress(ValueError, OSError):
        match words[1:]:
            case ["pip" | "pip3", "install", *rest]:
                return [
                    "pip",
                    "install",
                    *common,
                    *["--compile-bytecode"] * compiles,
                    *_install(rest, cwd),
                ]
            case ["pip" | "pip3", "uninstall", "-y" | "--yes", *names]:
                return ["pip", "uninstall", "--no-config", *names]
            case ["pip" | "pip3", "wheel", *rest]:
                return ["build", *common, *_LIKE_PIP, *_wheel(rest)]
            case ["build", *rest]:
                return ["build", *common, *_LIKE_PIP, *_build(rest)]
    return None


class _Parser(argparse.ArgumentParser):
    def __init__(self, *switches: str) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("-v", "--verbose", "-q", "--quiet", action="count")
        self.set_defaults(same=[])
        for name in switches:
            self.add_argument(name, action="append_const", const=name, dest="same")

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _install(arguments: Sequence[str], cwd: Path) -> list[str]:
    parser = _Parser(*_SAME_SWITCHES, "--force-reinstall")
    parser.add_argument("-U", "--upgrade", action="store_true")
    parser.add_argument("-r", "--requirement", action="append", default=[])
    parser.add_argument("-c", "--constraint", action="append", default=[])
    parser.add_argument("wanted", nargs="*")
    given = parser.parse_intermixed_args(arguments)
    wanted = given.wanted + [line for name in given.requirement for line in _listed(cwd / name)]
    if not wanted:
        raise ValueError("Only pip says whether that is an error.")
    # uv's own --upgrade would take the dependencies along.
    upgrades = [f"--upgrade-package={Requirement(each).name}" for each in wanted * given.upgrade]
    constraints = [f"--constraint={file}" for file in given.constraint]
    return [*given.same, *constraints, *upgrades, *wanted]


def _listed(file: Path) -> list[str]:
    """Raises ValueError for a file that has anything but requirements, such as pip's options."""
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in file.read_text("utf-8-sig").splitlines())
    requirements = [Requirement(line) for line in lines if line.strip()]
    if any(each.url for each in requirements):
        raise ValueError("pip would fill in a URL's variables.")
    return list(map(str, requirements))


def _wheel(arguments: Sequence[str]) -> list[str]:
    parser = _Parser(*_SAME_SWITCHES)
    parser.add_argument("-w", "--wheel-dir", required=True)
    parser.add_argument("source")
    given = parser.parse_args(arguments)
    if "--no-deps" not in given.same or not os.path.isdir(given.source):
        raise ValueError("Only pip collects other wheels.")
    switches = [name for name in given.same if name != "--no-deps"]
    return [*switches, "--wheel", f"--out-dir={given.wheel_dir}", given.source]


def _build(arguments: Sequence[str]) -> list[str]:
    parser = _Parser("--wheel", "--sdist")
    parser.add_argument("-w", action="append_const", const="--wheel", dest="same")
    parser.add_argument("-o", "--outdir")
    parser.add_argument("source", nargs="?", default=".")
    given = parser.parse_args(arguments)
    folder = given.outdir or os.path.join(given.source, "dist")
    return [*given.same, f"--out-dir={folder}", given.source]
