"""Makes the classes that asv discovers."""

from __future__ import annotations

import functools
import hashlib
import math
import os
import sys
import time
from pathlib import Path
from typing import Any, Callable, Mapping

from .backends import BACKENDS, Backend, Call
from .backends.base import size
from .backends.own import Implementation, require_same
from .card import card
from .frameworks import forget_earlier_cases
from .operator import Operator, Shape
from .restoring import RestoringStopwatch, SavedInputs
from .stopwatch import Stopwatch

# asv would take a class of such a name for a setting of every benchmark in its module.
_ASV_ATTRIBUTES = """
    number repeat rounds processes min_run_count sample_time warmup_time timeout timer unit version
    params param_names skip_params setup setup_cache teardown pretty_name pretty_source
""".split()  # noqa: SIM905
# By how a benchmark's name ends.
_CLOCKS = {"": "wall time", "_on_device": "CUDA events", "_in_graph": "a replayed CUDA graph"}


def prepare(
    operator: Operator,
    direction: str,
    backend: str,
    shape: Shape,
    variant: Mapping[str, Any],
    backends: Mapping[str, Backend] = BACKENDS,
) -> Call:
    arrays = backends[backend].inputs(operator, shape, variant)
    call: Call = getattr(backends[backend], direction)(backend, operator, arrays, variant)
    return call


def preload(backend: str) -> None:
    """asvbot calls it once for many cases, and forks their processes afterwards."""
    BACKENDS[backend].preload()


def _own_preload(module: dict[str, Any], backends: Mapping[str, Backend]) -> Callable[[str], None]:
    """asvbot finds it by its name in its module."""

    def own(backend: str) -> None:
        backends[backend].preload()

    own.__module__, own.__name__ = module.get("__name__", ""), f"_preload_{len(module)}"
    module[own.__name__] = own
    return own


def benchmarks(
    *operators: Operator, backends: Mapping[str, Backend] | None = None
) -> dict[str, type]:
    """One class for each row, for a module to put into its `globals()`.

    `backends` adds a project's own to the built-in ones.
    """
    module, known = sys._getframe(1).f_globals, {**BACKENDS, **(backends or {})}
    shared = {"version": _fingerprint(module.get("__file__")), "asvbot_share_process": True}
    preloads = {
        "asvbot_preload": _own_preload(module, known) if backends else preload,
        "asvbot_preload_as": {n: each.preload_as for n, each in known.items() if each.preload_as},
    }
    classes = {}
    for operator in operators:
        if operator.is_large and size() != "large":
            continue
        directions = ["forward", "backward"] if operator.gradients else ["forward"]
        own = {name: Implementation(operator) for name in operator.implementations}
        attributes = shared if own else {**shared, **preloads}
        cases = [_Cases(operator, each, own or known, attributes) for each in directions]
        methods = {name: method for each in cases for name, method in each.timed().items()}
        if operator.in_depth and size() == "full":
            methods.update(cases[0].memory())
        name = operator.name + "_" * (operator.name.lower() in _ASV_ATTRIBUTES)
        classes[name] = type(name, (), {**methods, "operator": operator})
    return classes


class _Current:
    """The one case that is ready to run. asv repeats `setup` before every call; this is kept."""

    key: object = None
    call: Call
    # The same, or a stopwatch around it.
    timed: Call
    first_call: float

    @classmethod
    def clear(cls) -> None:
        """Its inputs and its graph go, before the next case needs their memory."""
        cls.key = None
        cls.call = cls.timed = tuple


class _Cases:
    """One row in one direction. A case's parameters are its backend, its shape and its variant."""

    def __init__(
        self,
        operator: Operator,
        direction: str,
        backends: Mapping[str, Backend],
        attributes: Mapping[str, Any],
    ) -> None:
        self.operator, self.direction, self.backends = operator, direction, backends
        self.attributes = attributes
        self.names = [
            name for name, each in backends.items() if each.runs(name, operator, direction)
        ]

    def timed(self) -> dict[str, Callable[..., None]]:
        queueing = [name for name in self.names if self.backends[name].only_queues]
        # The autograd engine cannot be captured alone, and derived rows are no small kernels.
        is_written = self.direction == "forward" and not self.operator.is_derived
        by_ending = {"": self.names, "_on_device": queueing, "_in_graph": queueing * is_written}
        return {
            f"time_{self.direction}{ending}": self._timed(names, ending)
            for ending, names in by_ending.items()
            if names
        }

    def memory(self) -> dict[str, Callable[..., Any]]:
        def peak(_self: object, *params: Any) -> None:
            self._prepare(*params)()

        def device_peak(_self: object, *params: Any) -> int:
            return self.backends[params[0]].peak_device_bytes(lambda: self._prepare(*params))

        def check_backend(backend: str, *_params: Any) -> None:
            """asv takes NotImplementedError for a skip only in `setup`."""
            values = (choices[0] for choices in self.operator.variants.values())
            self._prepare(backend, self._shapes()[0], *values)

        on_gpu = [name for name in self.names if self.backends[name].on_gpu]
        on_cpu = [name for name in self.names if name not in on_gpu and "threads" not in name]
        methods = {
            "peakmem_forward": self._described(peak, on_cpu, setup=check_backend),
            "track_device_memory": self._described(
                device_peak, on_gpu, setup=check_backend, unit="bytes"
            ),
        }
        return {name: method for name, method in methods.items() if vars(method)["params"][0]}

    def _described(self, function: Any, names: list[str], **attributes: Any) -> Callable[..., Any]:
        operator = self.operator
        vars(function).update(
            params=[names, self._shapes(), *map(list, operator.variants.values())],
            param_names=["backend", "shape", *operator.variants],
            **self.attributes,
            **attributes,
        )
        described: Callable[..., Any] = function
        return described

    def _shapes(self) -> list[Any]:
        row = self.operator
        return [*row.shapes] or [row.quick, *([row.full] if row.full and size() == "full" else [])]

    def _prepare(self, backend: str, shape: Shape, *values: Any) -> Call:
        variant = dict(zip(self.operator.variants, values))
        return prepare(self.operator, self.direction, backend, shape, variant, self.backends)

    def _timed(self, names: list[str], ending: str) -> Callable[..., None]:
        def timed(_self: object, *_params: Any) -> None:
            _Current.timed()

        def set_up(name: str, *params: Any) -> None:
            if _Current.key == (timed, name, params):
                return
            backend = self.backends[name]
            _Current.clear()
            vars(timed).pop("timer", None)
            forget_earlier_cases(backend.on_cuda)
            _Current.call = _Current.timed = self._prepare(name, *params)
            saved = SavedInputs(backend.writable_inputs(_Current.call))
            # It builds the kernel and reorders the weights.
            _Current.first_call = _seconds_of(_Current.call, backend)
            restore = saved.restore if saved.keep_changed() else None
            if backend.on_cuda:
                cold_l2 = os.environ.get("ASVBOT_COLD_L2") == "1"
                stopwatch = Stopwatch(_Current.call, card(), bool(ending), cold_l2, restore)
                if ending == "_in_graph":
                    stopwatch = stopwatch.in_graph(backend.captured)
                _Current.timed = stopwatch
                # cuDNN does not log a replay. A process that has its log on is not timed.
                if ending == "_in_graph" and "CUDNN_LOGLEVEL_DBG" in os.environ:
                    _Current.timed = lambda: [each() for each in (_Current.call, stopwatch)]
                vars(timed)["timer"] = stopwatch.seconds  # asv reads it after `setup`.
            elif restore:
                _Current.timed = restoring = RestoringStopwatch(_Current.call, restore)
                vars(timed)["timer"] = restoring.seconds
            _Current.key = (timed, name, params)

        def account(*params: Any) -> dict[str, Any]:
            return {"clock": _CLOCKS[ending], **self._account(*params)}

        return self._described(timed, names, setup=set_up, asvbot_inspect=account)

    def _account(self, name: str, shape: Shape, *values: Any) -> dict[str, Any]:
        """From new inputs, since an optimizer has by now written into the timed ones."""
        operator, backend = self.operator, self.backends[name]
        account: dict[str, Any] = {
            "kernels": backend.kernels(_Current.call),
            "first_call": _Current.first_call,
            "fallback": backend.fallback,
            "references": list(backend.references),
            "reorder_is_kernel": operator.reorder_is_kernel,
        }
        _Current.clear()
        variant = dict(zip(operator.variants, values))
        arrays = backend.inputs(operator, shape, variant)
        if operator.implementations and operator.tolerance != math.inf:
            require_same(arrays, backend.inputs(operator, shape, variant))
        call = getattr(backend, self.direction)(name, operator, arrays, variant)
        outputs = backend.outputs(operator, call)
        if operator.tolerance != math.inf:
            account.update(outputs=[*map(backend.to_numpy, outputs)], tolerance=operator.tolerance)
        if self.direction == "forward":
            account.update(backend.facts(operator, arrays, outputs))
        return account


def _seconds_of(call: Call, backend: Backend) -> float:
    wait = card().synchronize if backend.on_cuda else tuple
    wait()
    started = time.perf_counter()
    call()
    wait()
    return time.perf_counter() - started


@functools.lru_cache(maxsize=None)
def _fingerprint(family_file: str | None) -> str:
    """asv would hash `timed`, which stays the same whatever happens to a row."""
    source = Path(family_file).read_text("utf-8") if family_file else ""
    return hashlib.sha256(source.encode()).hexdigest()
