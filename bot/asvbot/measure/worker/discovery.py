"""Lists a suite's benchmarks by asv's rules, except that a broken module costs only itself."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import time
import traceback
from types import ModuleType
from typing import Any, Iterator

from asv_runner.benchmarks import _base
from asv_runner.discovery import _get_benchmark


def load(module_name: str, class_name: str | None, function_name: str) -> Any:
    """A new asv benchmark object, or None if asv takes the function for no benchmark."""
    module = importlib.import_module(module_name)
    owner = getattr(module, class_name) if class_name else None
    function = getattr(owner or module, function_name)
    return _get_benchmark(function_name, module, owner, function)


def load_to_run(module_name: str, class_name: str | None, function_name: str) -> Any:
    """Without its source, which is slow to find, or the text of each of its parameters."""
    originals = _base._unique_param_ids, _base.get_source_code
    _base._unique_param_ids, _base.get_source_code = lambda params: [], lambda functions: ""
    try:
        return load(module_name, class_name, function_name)
    finally:
        _base._unique_param_ids, _base.get_source_code = originals


def discover(package: str) -> dict[str, Any]:
    benchmarks = []
    errors = {}
    pending = [package]
    while pending:
        name = pending.pop(0)
        try:
            started = time.monotonic()
            module = importlib.import_module(name)
            benchmarks += list(_describe(module, time.monotonic() - started))
        except (Exception, SystemExit):
            errors[name.partition(".")[2]] = traceback.format_exc()
            continue
        children = pkgutil.iter_modules(getattr(module, "__path__", []), name + ".")
        pending += [child.name for child in children]
    return {"benchmarks": benchmarks, "errors": errors}


def _functions(module: ModuleType) -> Iterator[tuple[str | None, str]]:
    for name, value in list(vars(module).items()):
        if name.startswith("_"):
            continue
        if inspect.isfunction(value):
            yield None, name
        elif inspect.isclass(value) and not inspect.isabstract(value):
            for method_name, method in inspect.getmembers(value):
                if inspect.isfunction(method) or inspect.ismethod(method):
                    yield name, method_name


def _describe(module: ModuleType, import_seconds: float) -> Iterator[dict[str, Any]]:
    for class_name, function_name in _functions(module):
        benchmark = load(module.__name__, class_name, function_name)
        if benchmark is None:
            continue
        direction = _base._get_first_attr(benchmark._attr_sources, "higher_is_better", None)
        yield {
            "benchmark": {
                "name": benchmark.name,
                "type": str(benchmark.type),
                "unit": str(benchmark.unit),
                "version": benchmark.version,
                "param_names": benchmark.param_names,
                "params": benchmark.params,
                "code": benchmark.code,
            },
            "location": [module.__name__, class_name, function_name],
            "import_seconds": import_seconds,
            "timed": hasattr(benchmark, "benchmark_timing"),
            # `timeraw_` runs its code in a process of its own.
            "inspectable": type(benchmark).__name__ == "TimeBenchmark",
            "timeout": benchmark.timeout,
            "cache_key": benchmark.setup_cache_key,
            "cache_timeout": benchmark.setup_cache_timeout,
            "higher_is_better": None if direction is None else bool(direction),
        }
