"""Reductions."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator

globals().update(
    benchmarks(
        Operator("sum", mxnet=lambda nd, x: nd.sum(x, axis=1), numpy=lambda x: x.sum(axis=1)),
        Operator("norm", mxnet=lambda nd, x: nd.norm(x), numpy=lambda x: np.linalg.norm(x)),
    )
)
