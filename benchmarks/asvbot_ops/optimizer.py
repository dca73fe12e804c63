"""Optimizer steps. They write into the weights, where decay holds the values in range."""

from __future__ import annotations

from typing import Any

from .harness.cases import benchmarks
from .harness.operator import Operator, uniform

_RATE, _DECAY = 0.01, 0.5


def _sgd(weight: Any, gradient: Any) -> Any:
    weight *= 1 - _RATE * _DECAY
    weight -= _RATE * gradient
    return weight


globals().update(
    benchmarks(
        Operator(
            "sgd_update",
            inputs=lambda shape: [uniform(*shape), uniform(*shape, low=0.5, high=1)],
            mxnet=lambda nd, w, g: nd.sgd_update(w, g, lr=_RATE, wd=_DECAY, out=w),
            numpy=_sgd,
            gradients=(),
        ),
    )
)
