"""What this process holds besides its threads. Most of it can be seen only on Linux."""

from __future__ import annotations

import contextlib
import os
import resource
import sys
from collections.abc import Callable

from .messages import Imported

_DESCRIPTORS = "/proc/self/fd"
_ACCELERATORS = ("/dev/nvidia", "/dev/dri/", "/dev/kfd", "/dev/accel", "/dev/dxg")


def open_files() -> dict[int, str]:
    files = {}
    for name in os.listdir(_DESCRIPTORS) if os.path.isdir(_DESCRIPTORS) else []:
        with contextlib.suppress(OSError):
            files[int(name)] = os.readlink(f"{_DESCRIPTORS}/{name}")
    return files


def has_accelerator() -> bool:
    return any(path.startswith(_ACCELERATORS) for path in open_files().values())


def has_children() -> bool:
    with contextlib.suppress(ChildProcessError, AttributeError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


def has_shared_memory() -> bool:
    with open("/proc/self/maps", "rb") as maps:
        return b" rw-s " in maps.read()


def bytes_written() -> int:
    with contextlib.suppress(OSError), open("/proc/self/io", "rb") as counts:
        return int(counts.read().partition(b"wchar:")[2].split()[0])
    return 0


def share_of_memory() -> float:
    """Of the machine's memory, at this process's peak."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return peak / (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))


def imported(packages: list[str], checkout: str | None, is_own: Callable[[str], bool]) -> Imported:
    """The suite's own modules do not count."""
    modules = [vars(each) for each in list(sys.modules.values()) if isinstance(each, type(sys))]
    files = {each.get("__name__"): str(each.get("__file__") or "") for each in modules}
    files = {name: file for name, file in files.items() if file and not is_own(file)}
    real_files = map(os.path.realpath, files.values()) if checkout else ()
    prefixes = tuple(f"{name}." for name in packages)
    return Imported(
        {name: os.path.realpath(files[name]) for name in packages if name in files},
        any(file.startswith(f"{checkout}{os.sep}") for file in (*files.values(), *real_files)),
        sorted({str(name).partition(".")[0] for name in files}),
        [name for name in map(str, files) if name.startswith(prefixes)],
        "t" in sys.abiflags and vars(sys)["_is_gil_enabled"](),
    )


def module_files() -> list[str]:
    modules = (vars(each) for each in list(sys.modules.values()) if type(each) is type(sys))
    return [file for each in modules if isinstance(file := each.get("__file__"), str)]


def mapped_libraries() -> dict[str, int]:
    """The address at which each starts."""
    origins: dict[str, int] = {}
    libraries = set()
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
        for span, access, _, _, _, *name in (line.split(maxsplit=5) for line in maps):
            if name and name[0].startswith(b"/"):
                file = os.fsdecode(name[0].rstrip(b"\n"))
                origins.setdefault(file, int(span.partition(b"-")[0], 16))
                libraries.update([file] * (b"x" in access))
    return {file: origins[file] for file in libraries}
