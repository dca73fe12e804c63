"""This process's threads: which cores they use, and what they do between calls.

Pinning and the scheduler's accounts are Linux's. Elsewhere `thread_ids` is empty.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import NamedTuple

from .clocks import Real
from .messages import Placement

_TASKS = "/proc/self/task"
# OpenMP and BLAS pools spin for up to 0.2 s after their last job, by design.
_SPIN_ALLOWANCE = 0.5


def thread_ids() -> list[int]:
    return [int(name) for name in os.listdir(_TASKS)] if os.path.isdir(_TASKS) else []


def _read(thread: int, name: str) -> bytes:
    try:
        with open(f"{_TASKS}/{thread}/{name}", "rb", buffering=0) as file:
            return file.read(512)
    except OSError:  # The thread has ended.
        return b""


def names() -> list[str]:
    return [_read(thread, "comm").decode(errors="replace").strip() for thread in thread_ids()]


def pin(cores: set[int]) -> None:
    for thread in thread_ids():
        with contextlib.suppress(OSError):
            os.sched_setaffinity(thread, cores)


@contextlib.contextmanager
def placed(placement: Placement) -> Iterator[None]:
    before = {}
    for thread in thread_ids() if placement != "free" else ():
        with contextlib.suppress(OSError):
            before[thread] = os.sched_getaffinity(thread)
    main = os.getpid()
    for thread, cores in before.items():
        first = {min(before[main])}
        is_kept_off = placement == "apart" and thread != main
        with contextlib.suppress(OSError):
            os.sched_setaffinity(thread, cores - first if is_kept_off else first)
    try:
        yield
    finally:
        for thread in thread_ids() if before else ():
            with contextlib.suppress(OSError):
                os.sched_setaffinity(thread, before.get(thread, before[main]))


class Times(NamedTuple):
    running: float
    # Of the threads other than the main one.
    helpers_running: float
    # For a core, of them all.
    waiting: float


class Clocks:
    """The scheduler's account of the threads that there are now."""

    def __init__(self) -> None:
        self._files: dict[int, int] = {}
        self._last: dict[int, list[int]] = {}
        for thread in thread_ids():
            with contextlib.suppress(OSError):
                self._files[thread] = os.open(f"{_TASKS}/{thread}/schedstat", os.O_RDONLY)

    def read(self) -> Times:
        for thread, file in self._files.items():
            with contextlib.suppress(OSError):  # A thread that has ended keeps its last times.
                self._last[thread] = list(map(int, os.pread(file, 64, 0).split()))
        running, waiting = (sum(times[at] for times in self._last.values()) for at in (0, 1))
        helpers = running - self._last.get(os.getpid(), [0])[0]
        return Times(running / 1e9, helpers / 1e9, waiting / 1e9)

    def __enter__(self) -> Clocks:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        for file in self._files.values():
            os.close(file)


def keeps_running() -> bool:
    """Waits for the other threads to go idle, and says whether one would not."""
    others = [thread for thread in thread_ids() if thread != threading.get_native_id()]
    deadline = Real.wall() + _SPIN_ALLOWANCE
    while others and Real.wall() < deadline:
        used = Real.process_time()
        Real.sleep(0.001)
        # On a busy machine a spinning thread may get no CPU in so short a time, yet is runnable.
        states = [_read(thread, "stat").rpartition(b")")[2].split()[:1] for thread in others]
        if Real.process_time() - used < 0.0005 + 0.0001 * len(others) and [b"R"] not in states:
            return False
    return bool(others)
