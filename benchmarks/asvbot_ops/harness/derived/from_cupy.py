"""One row for each of CuPy's ufuncs, and for each routine that can reach CUB."""

from __future__ import annotations

import functools
import importlib.util
import math
from typing import Any, NamedTuple

import numpy as np

from ..operator import Arrays, Operator, Shape, drawn, moved
from .coverage import Coverage, covered

# 64 MiB of float32: more than the L2 of an H100, and tens of microseconds of its time.
_SHAPE = (4096, 4096)
_DEVICE, _BLOCK, _NEITHER = "cub", "cub-block", "cupy"


class _Routine(NamedTuple):
    paths: tuple[str, ...]
    # None is over the whole array. CUB has other kernels for that than for each row.
    axes: tuple[int | None, ...] = (None, 1)
    dtype: str = "float32"
    arguments: tuple[Any, ...] = ()
    is_flat: bool = False


_ANY_PATH, _IN_BLOCKS, _WHOLE = (_DEVICE, _BLOCK, _NEITHER), (_BLOCK, _NEITHER), (_DEVICE, _NEITHER)
_ROUTINES = {
    "sum prod min max argmin argmax mean ptp average var std": _Routine(_ANY_PATH),
    "nansum nanprod nanmin nanmax nanargmin nanargmax nanmean": _Routine(_IN_BLOCKS),
    "nanvar nanstd count_nonzero": _Routine(_IN_BLOCKS),
    "all any": _Routine(_IN_BLOCKS, dtype="bool"),
    "cumsum cumprod nancumsum nancumprod": _Routine(_WHOLE, (None,), "float64"),
    "histogram": _Routine(_WHOLE, (), arguments=(256, (0, 1))),
    "bincount": _Routine(_WHOLE, (), "int32", is_flat=True),
    "trapezoid": _Routine(_ANY_PATH, (1,)),
    # Thrust sorts with CUB whatever the accelerators say, so these have one path.
    "sort argsort median": _Routine((_NEITHER,)),
    "partition argpartition": _Routine((_NEITHER,), (1,), arguments=(16,)),
    "percentile quantile": _Routine((_NEITHER,), (1,), arguments=(0.3,)),
    "unique unique_all unique_counts unique_inverse lexsort": _Routine((_NEITHER,), (), "int32"),
    "sort_complex": _Routine((_NEITHER,), (), is_flat=True),
}
# Their order among equal values, or among the rest, is free.
_NOT_REPEATABLE = ("partition", "argpartition", "argsort")
_GAPS = {
    ("cupy._io", "cupy._util", "cupy._misc", "cupy._core", "numpy"): "It runs on the host.",
    ("cupy._creation", "cupy._manipulation", "cupy._indexing", "cupy._padding"): (
        "It makes, views or moves data, or is another form of a timed routine."
    ),
    ("cupy.",): "It is made of other routines, or has a kernel that does not use CUB.",
    ("",): "It runs on the host.",
}


def coverage() -> Coverage:
    found = Coverage()
    if importlib.util.find_spec("cupy") is None:
        return found
    import cupy  # That needs no driver, and does not start CUDA.

    written = covered()
    routines = {name: each for names, each in _ROUTINES.items() for name in names.split()}
    known = {*routines, *(name[5:] for name in written if name.startswith("cupy."))}
    seen: set[int] = set()
    # Of an operator's names, the one that is known here comes first.
    for name in sorted(vars(cupy), key=lambda name: (_is_alias(name, cupy, known), name)):
        function = getattr(cupy, name)
        is_operator = callable(function) and not isinstance(function, type) and name[0] != "_"
        if not is_operator or id(function) in seen:
            continue
        seen.add(id(function))
        if name in routines:
            found.derived[name] = _routine_row(name, routines[name])
        elif isinstance(function, cupy.ufunc):
            found.derived[name] = _ufunc_row(name, function.types)
        elif f"cupy.{name}" in written:
            found.written[name] = written[f"cupy.{name}"]
        else:
            module = str(getattr(function, "__module__", ""))
            found.gaps[name] = next(why for at, why in _GAPS.items() if module.startswith(at))
    return found


def _is_alias(name: str, cupy: Any, known: set[str]) -> bool:
    return name not in known and getattr(getattr(cupy, name), "name", "") != f"cupy_{name}"


def _values(name: str, shape: Shape, dtype: str, seed: int = 0) -> Any:
    return drawn(
        shape, functools.partial(_for_routine, name, dtype), low=0.01, high=0.99, seed=seed
    )


def _for_routine(name: str, dtype: str, values: Any) -> Any:
    if "prod" in name:  # So near 1 that a product of them all stays finite.
        return (0.9995 + values.astype("float64") / 1000).astype(dtype)
    if np.dtype(dtype).kind == "f":
        return (values + name.endswith(("acosh", "arccosh"))).astype(dtype)
    return (values > 0.5) if dtype == "bool" else (1 + values * 30).astype(dtype)


def _ufunc_row(name: str, types: list[str]) -> Operator:
    loops = [each.partition("->")[0] for each in types]
    codes = min(loops, key=lambda loop: (loop[0] != "f", loop[0] != "i"))

    def inputs(shape: Shape) -> Arrays:
        return [_values(name, shape, np.dtype(code).name, seed) for seed, code in enumerate(codes)]

    return _row(name, inputs=inputs, cupy=functools.partial(_call, name, ()), work=moved)


def _routine_row(name: str, routine: _Routine) -> Operator:
    def inputs(shape: Shape, **_variant: Any) -> Arrays:
        sides = (2, math.prod(shape) // 2) if name == "lexsort" else shape
        return [_values(name, (math.prod(shape),) if routine.is_flat else sides, routine.dtype)]

    return _row(
        name,
        inputs=inputs,
        variants={"axis": routine.axes} if routine.axes else {},
        cupy=functools.partial(_call, name, routine.arguments),
        cupy_backends=routine.paths,
        # A long product in float32 gathers a rounding error at each step.
        tolerance=math.inf if name in _NOT_REPEATABLE else 0.05 if "prod" in name else None,
    )


def _row(name: str, **fields: Any) -> Operator:
    fields.setdefault("cupy_backends", (_NEITHER,))
    return Operator(name, quick=_SHAPE, full=None, gradients=(), is_derived=True, **fields)


def _call(name: str, arguments: tuple[Any, ...], cupy: Any, *inputs: Any, **variant: Any) -> Any:
    return getattr(cupy, name)(*inputs, *arguments, **variant)
