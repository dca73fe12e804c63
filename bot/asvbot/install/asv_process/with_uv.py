"""Runs the plainest commands of pip and build through uv, which takes a fraction of their time.

Whatever uv might do otherwise, or fails at, is left to the command itself.
"""

import argparse
import configparser
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import platformdirs
import uv
from asv.util import TIMEOUT_RETCODE, ProcessError
from packaging.requirements import Requirement

# pip's settings that uv has a variable or a flag for, and those with no bearing on what is
# installed. An address may hold a password, and anyone can read a command line.
_ADDRESSES = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
}
_NO_BEARING = """
    cert timeout default-timeout retries cache-dir no-cache-dir compile no-compile progress-bar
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
            ours |= {"SSL_CERT_FILE": settings["cert"]} if "cert" in settings else {}
            ours |= addresses(settings, installs=words[0] == "pip")
            # Links would let a build write into uv's cache.
            ours |= {"UV_LINK_MODE": "copy", "UV_PYTHON": environment.find_executable("python")}
            try:
                return run(uv.find_uv_bin(), words, **options | {"env": ours})
            except ProcessError as error:
                if error.retcode == TIMEOUT_RETCODE:
                    raise
                is_trusted = False
        return run(executable, args, **options)

    environment.run_executable = run_executable


def pip_settings(environ: Mapping[str, str]) -> dict[str, str]:
    """From the files that pip's manual names, and from `PIP_*`."""
    shared = platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep)
    folders = (*shared, "/etc", "~/.pip", "~/.config/pip", platformdirs.user_config_dir("pip"))
    chosen = environ.get("PIP_CONFIG_FILE", "")
    files = [*(Path(folder, "pip.conf").expanduser() for folder in folders), Path(chosen)]
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if chosen == os.devnull else files, "utf-8")
    except (configparser.Error, ValueError):
        return {"unreadable": ""}
    sections = filter(parser.has_section, ("global", "wheel", "install"))
    items = [item for section in sections for item in parser.items(section)]
    items += [(name[4:], value) for name, value in environ.items() if name[:4] == "PIP_" and value]
    return {name.lower().replace("_", "-"): value for name, value in items}


def addresses(settings: Mapping[str, str], installs: bool) -> dict[str, str]:
    """As uv's variables."""
    names = _ADDRESSES if installs else {**_ADDRESSES, "constraint": ("UV_BUILD_CONSTRAINT", " ")}
    given = names.keys() & settings.keys()
    return {names[name][0]: names[name][1].join(settings[name].split()) for name in given}


def translated(
    command: Sequence[str], settings: Mapping[str, str], compiles: bool = False, cwd: Path = Path()
) -> list[str] | None:
    """uv's arguments for the same result."""
    words = re.sub(r"^python3?\0-m\0?|^(?=pip3?\0)", "\0", "\0".join(command)).split("\0")
    if words[0] or not settings.keys() <= {*_ADDRESSES, "trusted-host", *_NO_BEARING}:
        return None
    common = ["--no-config", "--no-sources", "--index-strategy=unsafe-best-match"]
    common += [f"--trusted-host={host}" for host in settings.get("trusted-host", "").split()]
    compiles &= settings.get("compile", "1").lower() not in ("0", "false", "no", "off")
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
            case ["pip" | "pip3", "uninstall", "-y" | "--yes", name]:
                return ["pip", "uninstall", "--no-config", name]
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
    parser.add_argument("wanted", nargs="*")
    given = parser.parse_intermixed_args(arguments)
    wanted = given.wanted + [line for name in given.requirement for line in _listed(cwd / name)]
    if not wanted:
        raise ValueError("Only pip says whether that is an error.")
    # uv's own --upgrade would take the dependencies along.
    upgrades = [f"--upgrade-package={Requirement(each).name}" for each in wanted * given.upgrade]
    return [*given.same, *upgrades, *wanted]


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
