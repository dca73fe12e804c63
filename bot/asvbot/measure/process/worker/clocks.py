"""The real clocks, whatever a suite has frozen or patched.

They are kept in a class, since freezegun replaces them among the globals of every module. There is
no `monotonic`, which some releases of time-machine change in place.
"""

from __future__ import annotations

import time
from collections.abc import Callable

_WALL_CLOCKS = {
    f"{prefix}{name}"
    for prefix in ("time.", "freezegun.api.fake_")
    for name in ("time", "monotonic", "perf_counter")
}


class Real:
    # On Linux it is CLOCK_MONOTONIC.
    wall = staticmethod(time.perf_counter)
    process_time = staticmethod(time.process_time)
    thread_time = staticmethod(time.thread_time)
    clock_gettime = staticmethod(time.clock_gettime)
    sleep = staticmethod(time.sleep)


def unfrozen(timer: Callable[[], float]) -> Callable[[], float]:
    """The real wall clock for any of Python's, which may be frozen. A suite's own timer stays."""
    name = f"{getattr(timer, '__module__', '')}.{getattr(timer, '__name__', '')}"
    return Real.wall if name in _WALL_CLOCKS else timer
