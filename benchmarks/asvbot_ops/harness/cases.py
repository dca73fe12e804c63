"""Makes the classes that asv discovers."""

from __future__ import annotations

import functools
import hashlib
import os
from pathlib import Path
from typing import Any, Callable, Mapping

from .backends import BACKENDS, Call
from .operator import Operator, Shape


def prepare(
    operator: Operator, direction: str, backend: str, shape: Shape, variant: Mapping[str, Any]
) -> Call:
    arrays = operator.inputs(shape, **variant)
    call: Call = getattr(BACKENDS[backend], direction)(operator, arrays, variant)
    return call


def benchmarks(*operators: Operator) -> dict[str, type]:
    """One class for each row, for a family's module to put into its `globals()`."""
    classes = {}
    for operator in operators:
        directions = ["forward", "backward"] if operator.gradients else ["forward"]
        methods = {f"time_{way}": _benchmark(operator, way) for way in directions}
        classes[operator.name] = type(operator.name, (), {**methods, "operator": operator})
    return classes


class _Current:
    """The one case that is ready to run. asv repeats `setup` before every call; this is kept."""

    key: object = None
    call: Call


def _benchmark(operator: Operator, direction: str) -> Callable[..., None]:
    def setup(backend: str, shape: Shape, *values: Any) -> None:
        key = (id(operator), direction, backend, shape, values)
        if _Current.key != key:
            _Current.key = None
            variant = dict(zip(operator.variants, values))
            _Current.call = prepare(operator, direction, backend, shape, variant)
            _Current.call()  # The first call builds the kernel and reorders the weights.
            _Current.key = key

    def timed(_self: object, *_params: Any) -> None:
        _Current.call()

    backends = [name for name, backend in BACKENDS.items() if direction in backend.directions]
    full = os.environ.get("ASVBOT_SIZE") == "full"
    shapes = [operator.quick, operator.full] if full else [operator.quick]
    vars(timed).update(
        setup=setup,
        params=[backends, shapes, *map(list, operator.variants.values())],
        param_names=["backend", "shape", *operator.variants],
        version=_fingerprint(operator.numpy.__code__.co_filename),
    )
    return timed


@functools.lru_cache(maxsize=None)
def _fingerprint(family_file: str) -> str:
    """asv would hash `timed`, which stays the same whatever happens to a row."""
    return hashlib.sha256(Path(family_file).read_text("utf-8").encode()).hexdigest()
