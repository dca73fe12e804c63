"""Operators that work on each element alone."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, dense, moved, two_inputs, uniform

_LOGIC = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor}


def _two_of_type(shape: Shape, dtype: str) -> Arrays:
    return [(50 * dense(array)).astype(dtype) for array in two_inputs(shape)]


def _truths(shape: Shape, **_variant: Any) -> Arrays:
    return [(dense(array) > 0).astype("float32") for array in two_inputs(shape)]


def _matrix_and_line(shape: Shape, axis: int) -> Arrays:
    return [uniform(*shape), uniform(1, shape[1]) if axis == 0 else uniform(shape[0], 1)]


globals().update(
    benchmarks(
        Operator(
            "floor",
            mxnet=lambda nd, x: nd.floor(x),
            numpy=lambda x: np.floor(x),
            torch=lambda torch, x: x.floor(),
            cupy=lambda cupy, x: cupy.floor(x),
            cupy_backends=["cupy"],
            gradients=(),
            work=moved,
            covers=["floor", "aten::floor"],
        ),
        Operator(
            "Cast",
            variants={"dtype": ("float16", "float64", "int32")},
            inputs=lambda shape, dtype: [uniform(*shape) * (100 if dtype == "int32" else 1)],
            mxnet=lambda nd, x, dtype: nd.Cast(x, dtype=dtype),
            numpy=lambda x, dtype: x.astype(dtype),
            torch=lambda torch, x, dtype: x.to(getattr(torch, dtype)),
            cupy=lambda cupy, x, dtype: x.astype(dtype),
            cupy_backends=["cupy"],
            work=moved,
            covers=["Cast", "cupy.astype"],
        ),
        Operator(
            "add",
            variants={"dtype": ("float32", "float16", "int32", "int8")},
            inputs=_two_of_type,
            mxnet=lambda nd, a, b, dtype: nd.elemwise_add(a, b),
            numpy=lambda a, b, dtype: a + b,
            torch=lambda torch, a, b, dtype: a + b,
            cupy=lambda cupy, a, b, dtype: a + b,
            cupy_backends=["cupy"],
            gradients=(),
            work=moved,
        ),
        Operator(
            "logical",
            variants={"kind": tuple(_LOGIC)},
            inputs=_truths,
            mxnet=lambda nd, a, b, kind: getattr(nd, f"broadcast_logical_{kind}")(a, b),
            numpy=lambda a, b, kind: _LOGIC[kind](a, b).astype("float32"),
            torch=lambda torch, a, b, kind: getattr(torch, f"logical_{kind}")(a, b),
            cupy=lambda cupy, a, b, kind: getattr(cupy, f"logical_{kind}")(a, b),
            cupy_backends=["cupy"],
            gradients=(),
            work=moved,
            covers=[f"{of}logical_{kind}" for of in ("broadcast_", "aten::") for kind in _LOGIC],
        ),
        Operator(
            "broadcast_add",
            variants={"axis": (0, 1)},
            inputs=_matrix_and_line,
            mxnet=lambda nd, a, b, axis: nd.broadcast_add(a, b),
            numpy=lambda a, b, axis: a + b,
            torch=lambda torch, a, b, axis: a + b,
            cupy=lambda cupy, a, b, axis: a + b,
            cupy_backends=["cupy"],
            gradients=(0, 1),
            work=moved,
            covers=["broadcast_add", "aten::add"],
        ),
    )
)
