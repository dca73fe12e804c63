"""Operators that only move data."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator

globals().update(
    benchmarks(
        Operator(
            "tile",
            quick=(128, 128),
            full=(1024, 1024),
            mxnet=lambda nd, x: nd.tile(x, reps=(4, 4)),
            numpy=lambda x: np.tile(x, (4, 4)),
        ),
    )
)
