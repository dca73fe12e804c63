"""The machine's cores, and how lanes divide them. Linux only: elsewhere there are none to give."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from asvbot.errors import UsageError


def allowed_cores() -> tuple[int, ...]:
    return tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()


def require_cores(cores: Collection[int]) -> None:
    if not set(cores) <= set(allowed := allowed_cores()):
        have = ",".join(map(str, allowed)) or "none, since only Linux lets it choose"
        raise UsageError(f"--cpu-affinity names a core that asvbot may not use. It has {have}.")


def lanes(most: int) -> list[tuple[int, ...]]:
    """No two share a physical core, whose threads would slow each other."""
    physical: dict[str, list[int]] = {}
    for core in allowed_cores():
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        physical.setdefault(siblings.read_text() if siblings.exists() else "", []).append(core)
    groups = list(physical.values())
    count = max(1, min(most, len(groups)))
    return [tuple(core for group in groups[n::count] for core in group) for n in range(count)]


@contextmanager
def this_thread_on(cores: Collection[int]) -> Iterator[None]:
    """The threads and processes that it starts meanwhile stay there too."""
    before = allowed_cores()
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
