"""The machine's cores, and how lanes divide them. Linux only: elsewhere there are none to give."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ALL_CORES = tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()


def lanes(most: int) -> list[tuple[int, ...]]:
    """No two share a physical core, whose threads would slow each other."""
    physical: dict[str, list[int]] = {}
    for core in ALL_CORES:
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        physical.setdefault(siblings.read_text() if siblings.exists() else "", []).append(core)
    groups = list(physical.values())
    count = max(1, min(most, len(groups)))
    return [tuple(core for group in groups[n::count] for core in group) for n in range(count)]


@contextmanager
def this_thread_on(core: int) -> Iterator[None]:
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, ALL_CORES)
