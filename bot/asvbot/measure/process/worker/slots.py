"""Times a few calls of a case, and accounts for what they used."""

from __future__ import annotations

import dataclasses
import functools
import math
import resource
from collections.abc import Callable
from typing import Tuple

from . import holdings, threads
from .clocks import Real
from .messages import Attributes, Slot, Usage
from .source import OpenCase

# With a `setup` before each call, fewer calls mean the same, and this keeps the sides close.
_MOST_SETUP_SECONDS = 0.05

# Seconds by the benchmark's timer, on the wall, and on the CPU.
Times = Tuple[float, float, float]


def warm_up(case: OpenCase) -> Attributes:
    started = Real.wall()
    with case.set_up():
        setup_seconds = Real.wall() - started
        attributes = attributes_of(case, setup_seconds)
        if not attributes.wants_first_call:
            case.call()
    while Real.wall() - started - setup_seconds < (attributes.warmup_time or 0):
        with case.set_up():
            case.call()
    return attributes


def attributes_of(case: OpenCase, setup_seconds: float) -> Attributes:
    attributes = case.attributes()
    if not (attributes.number and case.sets_up_each_call):
        return attributes
    most = math.ceil(_MOST_SETUP_SECONDS / max(setup_seconds, 1e-9))
    return dataclasses.replace(attributes, number=min(attributes.number, most))


def time_slot(case: OpenCase, calls: int, lead_in: int, clocks: threads.Clocks | None) -> Slot:
    """`lead_in` untimed calls refill the caches first."""
    started, helpers = Real.wall(), _helpers_cpu_at_most()
    _time(case, lead_in)
    waited = -clocks.read().waiting if clocks else 0.0
    seconds, wall, cpu = _time(case, calls)
    waited += clocks.read().waiting if clocks else 0.0
    if not 0 <= seconds < math.inf:
        raise ValueError(f"The benchmark's timer measured {seconds}.")
    # Our threads also wait for each other; only time with none of them running is lost.
    waited = max(0.0, min(waited, seconds - cpu)) if case.is_on_wall_clock else 0.0
    return Slot(
        seconds, waited, wall, cpu, Real.wall() - started, _helpers_cpu_at_least() - helpers
    )


def probe(case: OpenCase, calls: int, lead_in: int) -> Usage:
    if lead_in:
        _time(case, lead_in)
    return usage_of(case, lambda after_calls: _time(case, calls, after_calls))


def usage_of(case: OpenCase, work: Callable[[Callable[[], object]], Times]) -> Usage:
    """`work` calls its argument while the case is still set up."""
    # A pool that `setup` starts and `teardown` ends shows only in between.
    children = []
    with threads.Clocks() as clocks:
        written, reaped = holdings.bytes_written(), _children_cpu()
        before, helpers = clocks.read(), -_helpers_cpu_at_most()
        started = Real.wall()
        seconds, wall, cpu = work(lambda: children.append(holdings.has_children()))
        elapsed = Real.wall() - started if case.sets_up_each_call else wall
        helpers += _helpers_cpu_at_least()
        after = clocks.read()
    lasting, waited = after.helpers_running - before.helpers_running, after.waiting - before.waiting
    has_children = any(children) or _children_cpu() > reaped
    has_written = holdings.bytes_written() > written
    is_alone = helpers < 0.01 * wall and not (has_children or has_written)
    is_on_cpu = cpu + waited > 0.9 * wall and after.running > before.running
    return Usage(
        Slot(seconds, 0.0, wall, cpu, elapsed),
        lasting_threads=lasting,
        passing_threads=helpers - lasting,
        waited_for_cores=waited,
        has_children=has_children,
        has_written=has_written,
        only_computes=(
            is_alone and is_on_cpu and case.is_on_wall_clock and not holdings.has_accelerator()
        ),
        has_threads=len(threads.thread_ids()) > 1,
    )


def clocked(work: Callable[[], float | None]) -> Times:
    cpu, started = _children_cpu() + Real.process_time(), Real.wall()
    seconds = work()
    wall = Real.wall() - started
    return wall if seconds is None else seconds, wall, Real.process_time() + _children_cpu() - cpu


def _time(case: OpenCase, calls: int, after_calls: Callable[[], object] = lambda: None) -> Times:
    seconds = wall = cpu = 0.0
    for batch in [1] * calls if case.sets_up_each_call or not calls else [calls]:
        with case.set_up():
            times = clocked(functools.partial(case.instrument.measure, batch))
            after_calls()
        seconds, wall, cpu = seconds + times[0], wall + times[1], cpu + times[2]
    return seconds, wall, cpu


def _helpers_cpu_at_least() -> float:
    """An interrupt can come between the two readings, so their order matters."""
    return _children_cpu() + Real.process_time() - Real.thread_time()


def _helpers_cpu_at_most() -> float:
    return _children_cpu() - Real.thread_time() + Real.process_time()


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
