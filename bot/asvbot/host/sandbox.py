"""Confines a stranger's build and benchmarks with bubblewrap. docs/action.md says what holds."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from asvbot.errors import AsvbotError, UsageError
from asvbot.host.cache import tools_dir
from asvbot.host.cards import make_devices
from asvbot.host.child_env import child_environment

# Not all of /etc, where services keep their secrets.
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /opt /sys
    /etc/alternatives /etc/ca-certificates /etc/group /etc/hosts /etc/ld.so.cache /etc/ld.so.conf
    /etc/ld.so.conf.d /etc/localtime /etc/nsswitch.conf /etc/os-release /etc/passwd /etc/pip.conf
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/resolv.conf /etc/ssl/certs /etc/ssl/openssl.cnf
    /etc/conda /etc/uv /etc/xdg/pip
""".split()  # noqa: SIM905
_ISOLATION = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --clearenv"
_PACKAGE = Path(__file__).parents[1]


@contextmanager
def unconfined(
    command: Sequence[str | Path], environ: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    yield {"args": command, "env": environ, "pass_fds": []}


@contextmanager
def confined(
    command: Sequence[str | Path],
    environ: Mapping[str, str],
    folder: Path,
    readable: Iterable[Path] = (),
    writable: Iterable[Path] = (),
    network: bool = False,
) -> Iterator[dict[str, Any]]:
    """Arguments for `Popen`. Run it in a new session, so that it has no terminal."""
    words = [*_ISOLATION.split(), *["--share-net"] * network]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    extra = filter(None, os.environ.get("ASVBOT_SANDBOX_PATHS", "").split(os.pathsep))
    own = (sys.prefix, sys.base_prefix, _PACKAGE, tools_dir(), py_spy(), *_site_folders())
    for option, paths in (
        ("--ro-bind-try", [*_SYSTEM, *own, *extra, *readable]),
        ("--bind", writable),
        ("--dev-bind", () if network else Path("/dev").glob("nvidia*")),
    ):
        words += [word for path in paths for word in (option, str(path), str(path))]
    words += [word for item in environ.items() for word in ("--setenv", *item)]
    words += ["--chdir", str(folder)]
    if any("\0" in word for word in words):  # It would end the word, and start an option.
        raise AsvbotError("The build has left a variable or a path with a null byte in it.")
    # Anyone can read a command line. And `environ` may be the build's own work, so bubblewrap
    # itself must not run under it.
    with open(os.memfd_create("options"), "w+b") as options:
        options.write(b"".join(os.fsencode(word) + b"\0" for word in words))
        options.seek(0)
        start = [shutil.which("bwrap") or "bwrap", "--args", str(options.fileno()), "--"]
        yield {"args": [*start, *command], "env": {}, "pass_fds": [options.fileno()]}


def require_sandbox() -> None:
    if not shutil.which("bwrap"):
        raise UsageError("The sandbox needs bubblewrap, and `bwrap` is not on PATH.")
    make_devices()
    # setup-python's interpreter finds its library only by LD_LIBRARY_PATH.
    with confined([sys.executable, "-Sc", ""], child_environment(), Path("/")) as trial:
        done = subprocess.run(**trial, capture_output=True, text=True)
    if done.returncode:
        raise UsageError(f"bubblewrap does not work on this machine: {done.stderr.strip()}")


@cache
def py_spy() -> str:
    """It is a program, which is not on PATH unless asvbot's environment is activated."""
    files = importlib.metadata.files("py-spy") or ()
    return next(os.path.realpath(file.locate()) for file in files if file.name == "py-spy")


def _site_folders() -> list[str]:
    return [path for path in sys.path if path.endswith("-packages")]
