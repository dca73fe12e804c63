"""Costs that a method can overlook. Head has each one, and each kind has five cases."""

import functools
import itertools
import json
import multiprocessing
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from work import UNITS

from ._costs import compute, fault, reader
from ._units import named

Call = Callable[[], object]

_TENTH = json.loads(Path(__file__).with_name("tenth.json").read_text())
_DRAWN_AT_IMPORT = [random.random() for _ in range(5)]


def _half_of_imports(on_head: bool, copy: int) -> Call:
    return lambda: compute(0.75 if on_head and _DRAWN_AT_IMPORT[copy] < 0.5 else 0.5)


def _half_of_processes(on_head: bool, copy: int) -> Call:
    share = 0.75 if on_head and random.SystemRandom().random() < 0.5 else 0.5
    return lambda: compute(share)


def _tenth_call(on_head: bool, copy: int) -> Call:
    """From calls of microseconds to calls of milliseconds."""
    calls, share = itertools.count(1), 0.2 / 4**copy
    return lambda: compute(share * (4.5 if on_head and next(calls) % 10 == 0 else 1))


def _sleep(on_head: bool, copy: int) -> Call:
    def call() -> None:
        compute()
        if on_head:
            time.sleep(_TENTH["seconds"] - 5e-5)  # It overruns by the kernel's timer slack.

    return call


def _cache_misses(on_head: bool, copy: int) -> Call:
    read = reader(_TENTH["reads"], is_scattered=on_head)
    return lambda: [compute(), read()]


def _page_faults(on_head: bool, copy: int) -> Call:
    def call() -> None:
        compute()
        if on_head:
            fault(_TENTH["pages"])

    return call


def _child(on_head: bool, copy: int) -> Call:
    """The child lasts, so its time is not in the parent's account."""
    pool = multiprocessing.get_context("fork").Pool(1)
    return lambda: pool.map(compute, [1] * 2 + [0.22] * on_head, chunksize=3)


def _overlap(on_head: bool, copy: int) -> Call:
    pool = ThreadPoolExecutor(1)

    def call() -> None:
        helper = pool.submit(compute, 0.1)
        if on_head:
            helper.result()
        compute()
        helper.result()

    return call


def _benchmark(kind: Callable[[bool, int], Call], copy: int) -> Call:
    name = f"{kind.__name__[1:]}_{copy}"
    # Made in the case's own process, by its first call.
    made = functools.cache(lambda: kind(UNITS[name] > 100, copy))
    return named(name, lambda: made()())


_KINDS = (
    *(_half_of_imports, _half_of_processes, _tenth_call),
    *(_sleep, _cache_misses, _page_faults, _child, _overlap),
)
_BENCHMARKS = [_benchmark(kind, copy) for kind in _KINDS for copy in range(5)]
globals().update({benchmark.__name__: benchmark for benchmark in _BENCHMARKS})
