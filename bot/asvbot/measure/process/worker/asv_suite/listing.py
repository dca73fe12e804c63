"""Lists a module's benchmarks by asv's rules, except that a broken one costs only itself."""

from __future__ import annotations

import inspect
import pkgutil
import traceback
from collections.abc import Iterator
from types import ModuleType

from ..messages import Entry, Location, ModuleListing
from . import loading
from .parameters import Parameters, numbered


def list_module(module: ModuleType, parameters: Parameters) -> ModuleListing:
    package, _, name = module.__name__.partition(".")
    entries: dict[str, Entry] = {}
    errors, lookalikes, seen = {}, {}, set()
    for owner, function in _functions(module):
        place = ".".join(filter(None, (name, owner, function)))
        try:
            benchmark = loading.load(module, owner, function)
            if benchmark is None or (benchmark.name, id(vars(module)[owner or function])) in seen:
                continue
            seen.add((benchmark.name, id(vars(module)[owner or function])))
            # Functions from one factory can have one name, of which asv would run only the first.
            own_name = place if benchmark.name in entries else benchmark.name
            entries[own_name] = _entry(own_name, benchmark, (name, owner, function), parameters)
        except Exception as error:
            home = vars(module)[owner or function].__module__ or package
            if owner and home.partition(".")[0] != package:
                lookalikes[place] = f"{owner} is a class of {home}, and no benchmark: {error}"
            else:
                errors[place] = traceback.format_exc()
    prefix = f"{name}." if name else ""
    children = pkgutil.iter_modules(getattr(module, "__path__", []), prefix)
    submodules = tuple(child.name for child in children)
    return ModuleListing(tuple(entries.values()), submodules, errors, lookalikes)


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


def _entry(
    name: str, benchmark: loading.Benchmark, location: Location, parameters: Parameters
) -> Entry:
    direction = loading.attribute(benchmark, "higher_is_better")
    preload = loading.attribute(benchmark, "asvbot_preload")
    is_timed = loading.is_timed(benchmark)
    return Entry(
        name=name,
        type=str(benchmark.type),
        unit=str(benchmark.unit),
        version=benchmark.version,
        code=benchmark.code,
        param_names=tuple(numbered(benchmark.param_names)),
        params=tuple(tuple(parameters.texts(values)) for values in benchmark._params),
        param_kinds=tuple(tuple(map(parameters.kind, values)) for values in benchmark._params),
        location=location,
        is_timed=is_timed,
        is_inspectable=is_timed and not loading.is_raw(benchmark),
        timeout=benchmark.timeout and float(benchmark.timeout),
        cache_key=benchmark.setup_cache_key,
        cache_timeout=benchmark.setup_cache_timeout and float(benchmark.setup_cache_timeout),
        higher_is_better=None if direction is None else bool(direction),
        preload=preload and (preload.__module__, preload.__name__),
        has_setup=bool(benchmark._setups),
        shares_process=bool(loading.attribute(benchmark, "asvbot_share_process")),
        preload_as=tuple(dict(loading.attribute(benchmark, "asvbot_preload_as") or {}).items()),
    )
