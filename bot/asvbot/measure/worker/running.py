"""Runs one case, a slot at a time, keeping asv's meaning of each benchmark attribute."""

from __future__ import annotations

import functools
import math
import pickle
import sys
import time
import timeit
from typing import Any, ContextManager

from asv_runner.benchmarks._base import _get_first_attr
from asv_runner.benchmarks.mark import SkipNotImplemented

from .threads import Pin


class RunningCase:
    """Holds nothing between slots: each `setup` meets its `teardown` before the other side runs."""

    def __init__(self, benchmark: Any, index: int) -> None:
        self._benchmark = benchmark
        self._pin: Pin | None = None
        benchmark.set_param_idx(index)
        if benchmark.setup_cache_key is not None:
            with open("cache.pickle", "rb") as file:
                benchmark.set_cache(pickle.load(file))
        self._arguments = benchmark._build_params()
        self._call = benchmark.func
        if self._arguments:
            self._call = functools.partial(benchmark.func, *self._arguments)
        # Set for `timeraw_`, whose code runs in a process of its own.
        self._is_raw = not getattr(benchmark, "_setup_isolates_timed_calls", True)

    def value(self) -> float:
        """The result of a `mem_`, `peakmem_` or `track_` benchmark."""
        self._set_up()
        try:
            result = float(self._benchmark.do_run())
        finally:
            self._benchmark.do_teardown()
        if math.isnan(result):
            raise SkipNotImplemented("The benchmark returned NaN.")
        if math.isinf(result):
            raise ValueError(f"The benchmark returned {result}.")
        return result

    def attributes(self) -> dict[str, Any]:
        """What the benchmark asks of its timing. Read after a `setup`, which may change it."""
        benchmark = self._benchmark
        self._set_up()
        benchmark._load_vars()
        benchmark.do_teardown()
        repeat = benchmark.repeat
        if not isinstance(repeat, (tuple, list)):
            repeat = (repeat, repeat, None) if repeat else None
        warmup_time = benchmark.warmup_time if benchmark.warmup_time >= 0 else None
        if warmup_time is None and sys.implementation.name != "cpython":
            warmup_time = 1.0  # A JIT needs it.
        return {
            "number": benchmark.number or None,
            "repeat": repeat,
            "warmup_time": warmup_time,
            "sample_time": _get_first_attr(benchmark._attr_sources, "sample_time", None),
            "has_own_timer": not self._on_wall_clock,
        }

    def call_within(self, context: ContextManager[Any]) -> None:
        self._set_up()
        try:
            with context:
                self._call()
        finally:
            self._benchmark.do_teardown()

    def own_account(self) -> Any:
        """What the benchmark's `asvbot_inspect` says, if it has one."""
        hook = _get_first_attr(self._benchmark._attr_sources, "asvbot_inspect", None)
        if hook is None:
            return {}
        self._set_up()
        try:
            return hook(*self._arguments)
        finally:
            self._benchmark.do_teardown()

    def pin(self, core: int | None) -> None:
        if self._pin:
            self._pin.release()
        self._pin = None if core is None else Pin(core)

    def slot(self, calls: int, lead_in: int) -> dict[str, float]:
        """Times `calls` calls, after `lead_in` untimed ones that refill the caches."""
        started = time.perf_counter()
        if lead_in:
            self._time(lead_in)
        waits_before = self._pin.seconds_waited() if self._pin else {}
        seconds, cpu, own_cpu = self._time(calls)
        waits = self._pin.seconds_waited() if self._pin else {}
        if not 0 <= seconds < math.inf:
            raise ValueError(f"The benchmark's timer measured {seconds}.")
        waited = sum(waits[thread] - waits_before[thread] for thread in waits)
        return {
            "seconds": seconds,
            # Our threads also wait for each other; only time with none of them running is lost.
            "waited": max(0.0, min(waited, seconds - cpu)) if self._on_wall_clock else 0.0,
            "cpu": cpu,
            "own_cpu": own_cpu,
            "elapsed": time.perf_counter() - started,
        }

    @property
    def _on_wall_clock(self) -> bool:
        return getattr(self._benchmark, "timer", None) is timeit.default_timer

    def _set_up(self) -> None:
        """asv's `do_setup`, but keeping the reason for a skip."""
        benchmark = self._benchmark
        if tuple(benchmark._current_params) in benchmark._skip_tuples:
            raise SkipNotImplemented("Listed in the benchmark's skip_params.")
        try:
            for setup in benchmark._setups:
                setup(*self._arguments)
        except NotImplementedError as error:
            benchmark.do_teardown()
            raise SkipNotImplemented(str(error) or "setup raised NotImplementedError.") from error

    def _time(self, calls: int) -> tuple[float, float, float]:
        """Seconds by the benchmark's timer, the process's CPU time, and this thread's share."""
        # As in asv, a benchmark that has a `setup` gets it afresh before every call.
        batches = [1] * calls if self._benchmark._setups and not self._is_raw else [calls]
        seconds = cpu = own_cpu = 0.0
        for batch in batches:
            self._set_up()
            try:
                timer = self._timer
                cpu_before, own_before = time.process_time(), time.thread_time()
                seconds += timer.timeit(batch)
                own_cpu += time.thread_time() - own_before
                cpu += time.process_time() - cpu_before
            finally:
                self._benchmark.do_teardown()
        return seconds, cpu, own_cpu

    @functools.cached_property
    def _timer(self) -> Any:
        if self._is_raw:
            return self._benchmark._get_timer(*self._arguments)
        return timeit.Timer(self._call, timer=self._benchmark.timer)
