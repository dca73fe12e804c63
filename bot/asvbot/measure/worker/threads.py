"""This process's threads: which cores they use, and what they do between calls.

Pinning and the scheduler's accounts are Linux's. Elsewhere `thread_ids` is empty.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time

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


class Pin:
    """Holds every thread to one core, and counts the time they wait for it."""

    def __init__(self, core: int) -> None:
        self._cores: dict[int, set[int]] = {}
        self._accounts: list[int] = []
        for thread in thread_ids():
            with contextlib.suppress(OSError):
                self._cores[thread] = os.sched_getaffinity(thread)
                os.sched_setaffinity(thread, {core})
                self._accounts.append(os.open(f"{_TASKS}/{thread}/schedstat", os.O_RDONLY))

    def seconds_waited(self) -> dict[int, float]:
        waits = {}
        for account in self._accounts:
            with contextlib.suppress(OSError):
                waits[account] = int(os.pread(account, 64, 0).split()[1]) / 1e9
        return waits

    def release(self) -> None:
        for account in self._accounts:
            os.close(account)
        for thread in thread_ids():
            with contextlib.suppress(OSError):
                # A thread that started meanwhile inherited the pin.
                os.sched_setaffinity(thread, self._cores.get(thread) or self._cores[os.getpid()])


def keeps_running() -> bool:
    """Waits for the other threads to go idle, and says whether one would not."""
    others = [thread for thread in thread_ids() if thread != threading.get_native_id()]
    deadline = time.monotonic() + _SPIN_ALLOWANCE
    while others and time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(0.001)
        # On a busy machine a spinning thread may get no CPU in so short a time, yet is runnable.
        states = [_read(thread, "stat").rpartition(b")")[2].split()[:1] for thread in others]
        if time.process_time() - used < 0.0005 + 0.0001 * len(others) and [b"R"] not in states:
            return False
    return bool(others)
