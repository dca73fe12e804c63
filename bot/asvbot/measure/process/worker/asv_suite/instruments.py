"""One class for each kind of measurement."""

from __future__ import annotations

import gc
from typing import Any

from ..clocks import unfrozen
from ..coroutines import finished, finishing
from .loading import Benchmark

# asv reads the time from standard output, so whatever else the code prints has to go elsewhere.
_RAW_PROGRAM = '''\
import os, timeit
result = os.dup(1)
os.dup2(2, 1)
seconds = timeit.timeit("""{stmt}""", """{setup}""", number={number})
os.write(result, repr(seconds).encode())
'''


class Time:
    """`time_`, by asv's own timer or a plugin's."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._clock: Any = None
        self._timer: Any = None

    def measure(self, calls: int) -> float:
        benchmark = self._benchmark
        # `setup` may replace the timer.
        if self._timer is None or self._clock != unfrozen(benchmark.timer):
            self._clock = benchmark.timer = unfrozen(benchmark.timer)
            self._timer = benchmark._get_timer(*benchmark._build_params())
        benchmark._redo_setup_next = False  # It is set up already.
        return float(self._timer.timeit(calls))


class AwaitedTime:
    """`time_` for a coroutine. The clock runs inside the event loop, and leaves out its start."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark

    def measure(self, calls: int) -> float:
        collects = gc.isenabled()
        gc.disable()  # As timeit does.
        try:
            return float(finished(self._time(calls)))
        finally:
            if collects:
                gc.enable()

    async def _time(self, calls: int) -> Any:
        function, clock = self._benchmark.func, unfrozen(self._benchmark.timer)
        arguments = self._benchmark._build_params()
        started = clock()
        for _ in range(calls):
            await function(*arguments)
        return clock() - started


class RawTime:
    """`timeraw_`, in a new interpreter each time."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        benchmark.func = finishing(benchmark.func)

    def measure(self, calls: int) -> float:
        timer = self._benchmark._get_timer(*self._benchmark._build_params())
        timer.subprocess_tmpl = _RAW_PROGRAM
        return float(timer.timeit(calls))


class Value:
    """`track_`, `mem_`, `peakmem_`, and any plugin's type that takes its own samples."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        benchmark.func = finishing(benchmark.func)

    def measure(self, calls: int) -> float:
        result = self._benchmark.do_run()
        if isinstance(result, dict) and "samples" in result:
            import statistics  # Or every worker would start later.

            result = statistics.median(result["samples"])
        if result is None or isinstance(result, (str, bytes)):
            raise TypeError(f"The benchmark returned {result!r}, which is not a number.")
        return float(result)
