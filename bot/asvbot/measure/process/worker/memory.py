"""What some work adds to this process's peak of memory. Only Linux can tell."""

from __future__ import annotations

import contextlib
import ctypes
import re
from collections.abc import Iterator

_PR_SET_THP_DISABLE = 41


@contextlib.contextmanager
def noting_peak(peaks: list[int]) -> Iterator[None]:
    """Appends the bytes, if it can. The process is no longer fit to be timed."""
    try:
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_THP_DISABLE, 1, 0, 0, 0)  # Or the figure would move in steps of 2 MiB.
        # What `setup` has freed would otherwise serve the work for nothing.
        with contextlib.suppress(AttributeError):
            libc.malloc_trim(0)
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")
        before = _less_files("VmRSS")
    except (OSError, AttributeError, KeyError):
        yield
        return
    yield
    peaks.append(max(0, _less_files("VmHWM") - before))


def _less_files(key: str) -> int:
    """A fork maps a library's pages as it first runs them, which is no new memory."""
    with open("/proc/self/status", "rb") as status:
        sizes = dict(re.findall(rb"(\w+):\s+(\d+) kB", status.read()))
    return 1024 * (int(sizes[key.encode()]) - int(sizes[b"RssFile"]))
