"""Operators that work on each element alone."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator

globals().update(
    benchmarks(
        Operator(
            "floor", mxnet=lambda nd, x: nd.floor(x), numpy=lambda x: np.floor(x), gradients=()
        ),
        Operator(
            "Cast",
            variants={"dtype": ("float16",)},
            mxnet=lambda nd, x, dtype: nd.Cast(x, dtype=dtype),
            numpy=lambda x, dtype: x.astype(dtype),
        ),
    )
)
