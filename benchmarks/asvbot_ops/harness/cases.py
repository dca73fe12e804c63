"""Makes the classes that asv discovers."""

from __future__ import annotations

import functools
import hashlib
import math
import os
import sys
from pathlib import Path
from typing import Any, Callable, Mapping

from .backends import BACKENDS, Backend, Call
from .backends.base import as_list, dense, size
from .card import card
from .operator import Operator, Shape
from .stopwatch import Stopwatch

# asv would take a class of such a name for a setting of every benchmark in its module.
_ASV_ATTRIBUTES = """
    number repeat rounds processes min_run_count sample_time warmup_time timeout timer unit version
    params param_names skip_params setup setup_cache teardown pretty_name pretty_source
""".split()  # noqa: SIM905


def prepare(
    operator: Operator,
    direction: str,
    backend: str,
    shape: Shape,
    variant: Mapping[str, Any],
    backends: Mapping[str, Backend] = BACKENDS,
) -> Call:
    arrays = operator.inputs(shape, **variant)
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
    attributes = {
        "version": _fingerprint(module.get("__file__")),
        "asvbot_preload": _own_preload(module, known) if backends else preload,
        "asvbot_share_process": True,
    }
    classes = {}
    for operator in operators:
        if operator.is_large and size() != "large":
            continue
        directions = ["forward", "backward"] if operator.gradients else ["forward"]
        cases = [_Cases(operator, direction, known, attributes) for direction in directions]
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
        return {
            f"time_{self.direction}{ending}": self._timed(names, on_device=bool(ending))
            for ending, names in (("", self.names), ("_on_device", queueing))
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
            self._prepare(backend, self.operator.quick, *values)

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
        shapes = [operator.quick, *([operator.full] if operator.full and size() == "full" else [])]
        vars(function).update(
            params=[names, shapes, *map(list, operator.variants.values())],
            param_names=["backend", "shape", *operator.variants],
            **self.attributes,
            **attributes,
        )
        described: Callable[..., Any] = function
        return described

    def _prepare(self, backend: str, shape: Shape, *values: Any) -> Call:
        variant = dict(zip(self.operator.variants, values))
        return prepare(self.operator, self.direction, backend, shape, variant, self.backends)

    def _timed(self, names: list[str], on_device: bool) -> Callable[..., None]:
        def timed(_self: object, *_params: Any) -> None:
            _Current.timed()

        def set_up(backend: str, *params: Any) -> None:
            if _Current.key == (timed, backend, params):
                return
            _Current.key = None
            _Current.call = _Current.timed = self._prepare(backend, *params)
            _Current.call()  # The first call builds the kernel and reorders the weights.
            vars(timed).pop("timer", None)
            if self.backends[backend].on_cuda:
                card().synchronize()
                cold_l2 = os.environ.get("ASVBOT_COLD_L2") == "1"
                _Current.timed = stopwatch = Stopwatch(_Current.call, card(), on_device, cold_l2)
                vars(timed)["timer"] = stopwatch.seconds  # asv reads it after `setup`.
            _Current.key = (timed, backend, params)

        return self._described(timed, names, setup=set_up, asvbot_inspect=self._account)

    def _account(self, name: str, shape: Shape, *values: Any) -> dict[str, Any]:
        """From new inputs, since an optimizer has by now written into the timed ones."""
        operator, backend = self.operator, self.backends[name]
        kernels = backend.kernels(_Current.call)
        _Current.key = None
        outputs = [
            backend.to_numpy(each) for each in as_list(self._prepare(name, shape, *values)())
        ]
        account: dict[str, Any] = {
            "kernels": kernels,
            "fallback": backend.fallback,
            "references": list(backend.references),
            "reorder_is_kernel": operator.reorder_is_kernel,
        }
        if operator.tolerance != math.inf:
            account.update(outputs=outputs, tolerance=operator.tolerance)
        if operator.work and self.direction == "forward":
            inputs = operator.inputs(shape, **dict(zip(operator.variants, values)))
            amount, unit = operator.work([dense(array) for array in inputs], outputs)
            account["work"] = {"amount": float(amount), "unit": unit}
        return account


@functools.lru_cache(maxsize=None)
def _fingerprint(family_file: str | None) -> str:
    """asv would hash `timed`, which stays the same whatever happens to a row."""
    source = Path(family_file).read_text("utf-8") if family_file else ""
    return hashlib.sha256(source.encode()).hexdigest()
