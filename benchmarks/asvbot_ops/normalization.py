"""Normalisation. Forward is inference, with running statistics; backward follows training."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, uniform

_EPSILON = 1e-3


def _data_and_statistics(shape: Shape, axis: int) -> Arrays:
    batch, channels, *image = shape
    data = uniform(*shape) if axis == 1 else uniform(batch, *image, channels)
    positive = uniform(channels, low=0.5, high=1.5)
    return [data, positive, uniform(channels), uniform(channels) / 10, positive[::-1].copy()]


def _batch_norm(data: Any, *statistics: Any, axis: int) -> Any:
    along_axis = (-1, 1, 1) if axis == 1 else (-1,)
    gamma, beta, mean, variance = (vector.reshape(along_axis) for vector in statistics)
    scale = gamma / np.sqrt(variance + _EPSILON)
    return data * scale + (beta - mean * scale)


globals().update(
    benchmarks(
        Operator(
            "BatchNorm",
            # As NCHW. With the channels last, the same data is laid out as NHWC.
            quick=(8, 32, 56, 56),
            full=(32, 64, 112, 112),
            variants={"axis": (1, -1)},
            inputs=_data_and_statistics,
            mxnet=lambda nd, *inputs, axis: nd.BatchNorm(
                *inputs, axis=axis, eps=_EPSILON, fix_gamma=False
            ),
            numpy=_batch_norm,
            gradients=(0, 1, 2),
        ),
    )
)
