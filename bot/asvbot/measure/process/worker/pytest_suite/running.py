"""Runs one test through pytest, and stops it at its benchmark for as long as the bot wants."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pytest

from ..clocks import unfrozen
from ..messages import Notes
from ..source import Failed, OpenCase, Skipped, from_the_suite
from . import listing
from .case import Call, PytestCase
from .fixture import Benchmark
from .outcomes import reason_of, text_of
from .renewing import renewal_of


class Fixtures:
    """A plugin, whose fixtures take the place of pytest-benchmark's and CodSpeed's."""

    benchmark: Benchmark

    @pytest.fixture(name="benchmark")
    def _benchmark(self) -> Benchmark:
        return self.benchmark

    @pytest.fixture(name="codspeed_benchmark")
    def _codspeed_benchmark(self) -> Benchmark:
        return self.benchmark


class Test:
    def __init__(
        self,
        item: Any,
        keeps_count: bool,
        attributes: Mapping[str, Any],
        serve: Callable[[OpenCase], None],
    ) -> None:
        self._item, self._keeps_count = item, keeps_count
        self._attributes, self._serve = attributes, serve
        self._reports: list[Any] = []
        self._why_untimed = "The test does not call the benchmark fixture."
        self.benchmark = Benchmark.of(item, self._measure)

    def run(self) -> Notes:
        item, session = self._item, self._item.session
        if not listing.has_fixture(item):
            self._time_the_whole_test()
        item.config.pluginmanager.register(self)
        # Another module's failure to import would stop the loop.
        session.items[:], session.testsfailed = [item], 0
        item.config.hook.pytest_runtestloop(session=session)
        item.config.pluginmanager.unregister(self)
        for report in (each for each in self._reports if each.failed):
            raise Failed(text_of(report))
        # A subtest's skip is not the test's.
        for report in (r for r in self._reports if r.skipped and not hasattr(r, "context")):
            raise Skipped(reason_of(report))
        if self._why_untimed:
            raise Skipped(self._why_untimed)
        return self.benchmark.notes()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._reports.append(report)

    def _measure(self, call: Call, keeps_count: bool) -> tuple[Any, Sequence[float]]:
        """What the call raises goes to the test, which may expect it."""
        __tracebackhide__ = True
        self._why_untimed = "The benchmarked call raises, and the test expects that."
        try:
            keeps_count |= self._keeps_count
            timer, disables_gc = unfrozen(self.benchmark._timer), bool(self.benchmark._disable_gc)
            case = PytestCase(call, timer, disables_gc, keeps_count, self._attributes)
            self._serve(case)
            result = case.result()
        except BaseException as error:
            error.__traceback__ = from_the_suite(error)
            raise
        self._why_untimed = ""
        if case.is_async:
            # Neither plugin awaits, so a test that wants the result awaits what it gets.
            result = _giving(result)
            self._item.addfinalizer(result.close)
        return result, case.times

    def _time_the_whole_test(self) -> None:
        """CodSpeed's marker. Only the plugin for async tests knows how to run one."""
        item, renew, calls = self._item, renewal_of(self._item), itertools.count()
        name = "runtest" if inspect.iscoroutinefunction(inspect.unwrap(item.obj)) else "obj"
        function = getattr(item, name)

        @functools.wraps(function)
        def timed(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True

            def setup() -> tuple[Any, dict[str, Any]]:
                if renew and next(calls):
                    renew()
                return args, {key: item.funcargs[key] for key in kwargs}

            if renew:
                return self.benchmark.pedantic(function, setup=setup)
            return self.benchmark(function, *args, **kwargs)

        setattr(item, name, timed)


async def _giving(result: Any) -> Any:
    return result
