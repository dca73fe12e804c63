"""Makes asv's benchmark objects."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from asv_runner.benchmarks import _base, benchmark_types
from asv_runner.benchmarks.time import TimeBenchmark
from asv_runner.benchmarks.timeraw import TimerawBenchmark
from asv_runner.discovery import _get_benchmark

Benchmark = Any


def load(module: ModuleType, owner: str | None, function: str) -> Benchmark:
    """None if asv takes the function for no benchmark."""
    cls = getattr(module, owner) if owner else None
    return _get_benchmark(function, module, cls, getattr(cls or module, function))


def to_run(module: ModuleType, owner: str | None, function: str) -> Benchmark:
    """Without what is slow to find: its source, its `setup_cache`'s line, its parameters' text."""
    if any(not kind.__module__.startswith("asv_runner.") for kind in benchmark_types):
        return load(module, owner, function)  # A plugin's type may read them.
    quick = {
        "_unique_param_ids": lambda params: [],
        "get_source_code": lambda functions: "",
        "get_setup_cache_key": lambda function: None if function is None else "setup_cache",
    }
    originals = {name: getattr(_base, name) for name in quick}
    vars(_base).update(quick)
    try:
        return load(module, owner, function)
    finally:
        vars(_base).update(originals)


def attribute(benchmark: Benchmark, name: str) -> Any:
    """From the function, its class or its module."""
    return _base._get_first_attr(benchmark._attr_sources, name, None)


def is_timed(benchmark: Benchmark) -> bool:
    """A plugin's type that takes its own samples may measure anything, whatever it derives from."""
    return all(
        getattr(type(benchmark), method, None) is getattr(TimeBenchmark, method)
        for method in ("do_run", "run", "benchmark_timing")
    )


def is_raw(benchmark: Benchmark) -> bool:
    return isinstance(benchmark, TimerawBenchmark)
