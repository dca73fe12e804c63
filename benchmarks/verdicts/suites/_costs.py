"""Work of several kinds, and how much of each makes a tenth of a call on this machine."""

import functools
import hashlib
import itertools
import mmap
import statistics
import timeit
from collections.abc import Callable

import numpy as np

_DATA = memoryview(bytes(4 << 20))


def compute(share: float = 1) -> bytes:
    """It lets other threads run."""
    return hashlib.sha256(_DATA[: round(share * len(_DATA))]).digest()


def fault(pages: int) -> None:
    with mmap.mmap(-1, pages * mmap.PAGESIZE, mmap.MAP_PRIVATE) as memory:
        memory[:: mmap.PAGESIZE] = bytes(pages)


def reader(reads: int, is_scattered: bool) -> Callable[[], object]:
    """As many reads either way: from one page, or from new places in 256 MB."""
    pool = np.ones(32 << 20)
    places = np.random.default_rng(0).integers(
        len(pool) if is_scattered else 512, size=(200, reads)
    )
    rows = itertools.cycle(places)
    return lambda: pool.take(next(rows))


def calibrate() -> dict[str, float]:
    def faults(pages: int) -> float:
        return _added_share(lambda: None, functools.partial(fault, pages))

    def misses(reads: int) -> float:
        return _added_share(reader(reads, is_scattered=False), reader(reads, is_scattered=True))

    seconds = min(timeit.repeat(compute, number=1, repeat=200))
    return {
        "seconds": seconds / 10,
        "pages": _a_tenth(faults, 200),
        "reads": _a_tenth(misses, 10_000),
    }


def _added_share(on_base: Callable[[], object], on_head: Callable[[], object]) -> float:
    def seconds(work: Callable[[], object]) -> float:
        return timeit.timeit(lambda: [compute(), work()], number=1)

    return statistics.median(seconds(on_head) / seconds(on_base) for _ in range(100)) - 1


def _a_tenth(share_of: Callable[[int], float], amount: int) -> int:
    for _ in range(3):
        amount = round(amount * 0.1 / share_of(amount))
    return amount
