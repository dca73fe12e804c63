"""One benchmark with its parameters, set up and torn down as asv does it."""

from __future__ import annotations

import contextlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any

from asv_runner.benchmarks.mark import SkipNotImplemented
from asv_runner.benchmarks.time import TimeBenchmark

from ..clocks import Real, unfrozen
from ..coroutines import finished, finishing
from ..messages import Attributes
from ..source import Instrument, Skipped, repeat_of
from . import loading
from .instruments import AwaitedTime, RawTime, Time, Value

CACHE_FILE = "cache.pickle"


class AsvCase:
    def __init__(self, benchmark: loading.Benchmark) -> None:
        self._benchmark = benchmark
        if benchmark.setup_cache_key is not None:
            with open(CACHE_FILE, "rb") as file:
                benchmark.set_cache(pickle.load(file))
        self._arguments = benchmark._build_params()
        self._skip_reason = "Listed in the benchmark's skip_params."
        benchmark._setups = [self._noting_skips(setup) for setup in benchmark._setups]
        benchmark._teardowns = [finishing(teardown) for teardown in benchmark._teardowns]
        self.sets_up_each_call = bool(benchmark._setups) and not loading.is_raw(benchmark)
        self.instrument: Instrument
        if not loading.is_timed(benchmark):
            self.instrument = Value(benchmark)
        elif loading.is_raw(benchmark):
            self.instrument = RawTime(benchmark)
        else:
            is_async = inspect.iscoroutinefunction(benchmark.func)
            self.instrument = AwaitedTime(benchmark) if is_async else Time(benchmark)

    @property
    def is_on_wall_clock(self) -> bool:
        has_asvs_timer = type(self._benchmark)._get_timer is TimeBenchmark._get_timer
        return has_asvs_timer and unfrozen(self._benchmark.timer) is Real.wall

    @contextlib.contextmanager
    def set_up(self) -> Iterator[None]:
        skips = self._benchmark.do_setup()
        try:
            if skips:
                raise Skipped(self._skip_reason)
            yield
        except SkipNotImplemented as skip:
            raise Skipped(str(skip)) from skip
        finally:
            self._benchmark.do_teardown()

    def attributes(self) -> Attributes:
        benchmark = self._benchmark
        repeat = repeat_of(benchmark.repeat)
        warmup_time = float(benchmark.warmup_time) if benchmark.warmup_time >= 0 else None
        if warmup_time is None and sys.implementation.name != "cpython":
            warmup_time = 1.0  # A JIT needs it.
        # With a `setup`, asv takes each call for a sample, and so makes none to choose a number.
        number = benchmark.number or (1 if self.sets_up_each_call and warmup_time == 0 else None)
        sample_time = loading.attribute(benchmark, "sample_time")
        attributes = Attributes(number, repeat, warmup_time, sample_time and float(sample_time))
        if attributes.wants_first_call and isinstance(self.instrument, Time):
            benchmark.func = finishing(benchmark.func)  # No warm-up will show what it returns.
        return attributes

    def call(self) -> None:
        if isinstance(self.instrument, RawTime):
            self.instrument.measure(1)
            return
        result = self._benchmark.func(*self._arguments)
        if inspect.iscoroutine(result):
            finished(result)
            self.instrument = AwaitedTime(self._benchmark)

    def inputs(self) -> list[object]:
        return [self._arguments, self._benchmark.func, self._benchmark._attr_sources[1:]]

    def own_account(self) -> dict[str, Any]:
        hook = loading.attribute(self._benchmark, "asvbot_inspect")
        if hook is None:
            return {}
        with self.set_up():
            return dict(finished(hook(*self._arguments)))

    def _noting_skips(self, setup: Callable[..., Any]) -> Callable[..., None]:
        """asv keeps no reason."""

        def call(*arguments: Any) -> None:
            try:
                finished(setup(*arguments))
            except NotImplementedError as error:
                self._skip_reason = str(error) or "setup raised NotImplementedError."
                raise

        return call
