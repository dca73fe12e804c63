"""The `benchmark` fixture, with what pytest-benchmark's and CodSpeed's offer a test."""

from __future__ import annotations

import contextlib
import importlib
import math
import random
import statistics
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from ..clocks import Real, unfrozen
from ..messages import Notes
from . import listing
from .case import Call

_MOST_NOTES, _LONGEST_NOTE = 50, 500

# Serves a call, for just so many times if told to. Gives its result, and some of its times.
Measure = Callable[[Call, bool], "tuple[Any, Sequence[float]]"]


class Benchmark:
    enabled, disabled, skipped, has_error, cprofile_stats = True, False, False, False, None

    def __init__(self, item: Any, measure: Measure) -> None:
        callspec, marker = getattr(item, "callspec", None), listing.marker_of(item)
        self._session = getattr(item.config, "_benchmarksession", None)
        self._options = {**getattr(self._session, "options", {}), **getattr(marker, "kwargs", {})}
        # Under pytest-benchmark's names. Tests set `_timer`, above all to wait for a GPU.
        for name, value in self._options.items():
            setattr(self, name if name.startswith("cprofile") else f"_{name}", value)
        timer = self._options.get("timer") or Real.wall
        self._timer = self._options["timer"] = unfrozen(getattr(timer, "target", timer))
        self._is_codspeeds = _is_codspeeds(item)
        self._disable_gc = self._is_codspeeds or self._options.get("disable_gc", False)
        self.name, self.fullname, self.group = item.name, item.nodeid, self._options.get("group")
        self.param, self.params = (getattr(callspec, key, None) for key in ("id", "params"))
        self.extra_info: dict[Any, Any] = {}
        self.stats: Any = None
        self._item, self._measure, self._is_used = item, measure, False

    @classmethod
    def of(cls, item: Any, measure: Measure) -> Benchmark:
        """It is an instance of each loaded plugin's own class too."""
        modules = map(sys.modules.get, ("pytest_benchmark.fixture", "pytest_codspeed.plugin"))
        theirs = filter(None, (getattr(module, "BenchmarkFixture", None) for module in modules))
        benchmark: Benchmark = type("BenchmarkFixture", (cls, *theirs), {})(item, measure)
        return benchmark

    def __call__(self, target: Any = None, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if target is None:
            target = kwargs.pop("function_to_benchmark", None) or kwargs.pop("target")
        return self._run(Call(target, args, kwargs), keeps_count=False)

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        __tracebackhide__ = True
        if min(rounds, iterations, warmup_rounds + 1) < 1 or (setup and iterations > 1):
            raise ValueError(
                "`pedantic` needs a round and an iteration, and with `setup` just one."
            )
        call = Call(target, args, kwargs or {}, setup, teardown, rounds, warmup_rounds, iterations)
        return self._run(call, call.is_once)

    def weave(self, target: Any, **options: Any) -> None:
        def aspect(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *args, **kwargs: self(function, *args, **kwargs)

        woven = importlib.import_module("aspectlib").weave(target, aspect, **options)
        self._item.addfinalizer(woven.rollback)

    patch = weave

    def notes(self) -> Notes:
        items = list(self.extra_info.items())[:_MOST_NOTES]
        extra_info = {_text(key): _plain(value) for key, value in items}
        return Notes("" if self.group is None else _text(self.group), extra_info)

    def _run(self, call: Call, keeps_count: bool) -> Any:
        __tracebackhide__ = True
        if self._is_used:
            raise RuntimeError("A test can use the benchmark fixture only once.")
        self._is_used = True
        if self._is_codspeeds:
            random.seed(0)  # As that plugin does.
        result, times = self._measure(call, keeps_count)
        if self._session is None:
            self.stats = Stats(times, call.iterations)
        else:
            metadata = importlib.import_module("pytest_benchmark.stats").Metadata
            self.stats = metadata(self, call.iterations, self._options)
            self.stats.stats.data.extend(times)
            self._session.benchmarks.append(self.stats)
        return result


class Stats:
    """`benchmark.stats`, where pytest-benchmark's own class is not there."""

    def __init__(self, times: Sequence[float], iterations: int) -> None:
        self.stats, self.iterations, self.rounds = self, iterations, len(times)
        self.data, self.sorted_data = list(times), sorted(times)
        self.min, self.max, self.total = min(times), max(times), sum(times)
        self.mean, self.median = self.total / len(times), statistics.median(times)
        self.stddev = math.sqrt(sum((t - self.mean) ** 2 for t in times) / max(1, len(times) - 1))
        self.q1, self.q3 = (self.sorted_data[n * len(times) // 4] for n in (1, 3))
        self.iqr, self.ops = self.q3 - self.q1, 1 / self.mean if self.mean else 0

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self, name, default)


def _is_codspeeds(item: Any) -> bool:
    """Whether that plugin would time it. It turns the collector off, unlike pytest-benchmark."""
    if "codspeed_benchmark" in item.fixturenames or not listing.has_fixture(item):
        return True
    return bool(item.config.getoption("codspeed", False))


def _text(value: object) -> str:
    return str(value)[:_LONGEST_NOTE]


def _plain(value: Any) -> bool | int | float | str:
    with contextlib.suppress(OverflowError):
        if isinstance(value, (int, float)) and math.isfinite(value):
            return value
    return _text(value)
