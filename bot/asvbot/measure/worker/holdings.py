"""What this process holds that another would have to compete for. Linux only."""

from __future__ import annotations

import contextlib
import os
import resource

_DESCRIPTORS = "/proc/self/fd"
_ACCELERATORS = ("/dev/nvidia", "/dev/dri/", "/dev/kfd", "/dev/accel", "/dev/dxg")


def has_accelerator() -> bool:
    for name in os.listdir(_DESCRIPTORS) if os.path.isdir(_DESCRIPTORS) else []:
        with contextlib.suppress(OSError):
            if os.readlink(f"{_DESCRIPTORS}/{name}").startswith(_ACCELERATORS):
                return True
    return False


def share_of_memory() -> float:
    """Of the machine's memory, at this process's peak."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return peak / (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
