"""A bursty neighbour on every core: busy for 50 ms on average, then idle for as long."""

import multiprocessing
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

_MEAN_SECONDS = 0.05
_LONGEST_LIFE = 4 * 3600


def _burst(core: int, parent: int) -> None:
    os.sched_setaffinity(0, {core})
    rng, memory = random.Random(core), bytearray(4 << 20)
    ends_at = time.monotonic() + _LONGEST_LIFE
    while os.getppid() == parent and time.monotonic() < ends_at:
        busy_until = time.monotonic() + rng.expovariate(1 / _MEAN_SECONDS)
        while time.monotonic() < busy_until:
            memory.reverse()  # It takes the caches as well as the core.
        time.sleep(rng.expovariate(1 / _MEAN_SECONDS))


@contextmanager
def neighbours() -> Iterator[None]:
    processes = [
        multiprocessing.get_context("fork").Process(target=_burst, args=(core, os.getpid()))
        for core in os.sched_getaffinity(0)
    ]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()
