"""What some work gives the garbage collector to do. Only CPython can tell."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def noting_work(counts: list[int]) -> Iterator[None]:
    """Appends the new objects that collections looked at meanwhile, and the garbage that is left.

    It leaves the collector's statistics unfit for timing.
    """
    if sys.implementation.name != "cpython":
        yield
        return
    gc.freeze()  # So that the last collection need not walk the whole heap.
    before = _collections()
    try:
        yield
        counts.append((_collections() - before) * gc.get_threshold()[0] + gc.collect())
    finally:
        gc.unfreeze()


def _collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats())
