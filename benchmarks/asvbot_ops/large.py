"""Tensors past 2^31 elements, where a 32-bit index overflows. A case needs up to 10 GB a side."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, moved


def _zeros_but_the_last_row(shape: Shape) -> Arrays:
    # Pages that are never written cost no memory.
    values = np.zeros(shape, "int8")
    values[-1] = -7
    return [values]


def _row(name: str, mxnet: Any, plain: Any, torch: Any) -> Operator:
    return Operator(
        name,
        mxnet,
        plain,
        quick=(2**21 + 1, 1024),
        inputs=_zeros_but_the_last_row,
        torch=torch,
        cupy=lambda cupy, x: plain(x),
        cupy_backends=["cupy"],
        gradients=(),
        work=moved,
        is_large=True,
    )


globals().update(
    benchmarks(
        _row("negative", lambda nd, x: nd.negative(x), lambda x: -x, lambda _, x: -x),
        _row(
            "row_min",
            lambda nd, x: nd.min(x, axis=1),
            lambda x: x.min(axis=1),
            lambda _, x: x.amin(1),
        ),
    )
)
