"""Normalisation. BatchNorm's forward is inference; its backward follows a training pass."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, moved, uniform

_EPSILON = 1e-3


def _data_and_statistics(shape: Shape, axis: int) -> Arrays:
    batch, channels, *image = shape
    sides = [batch, *image]
    sides.insert(axis % len(shape), channels)
    positive = uniform(channels, low=0.5, high=1.5)
    statistics = [uniform(channels) / 10, positive[::-1].copy()]
    return [uniform(*sides), positive, uniform(channels), *statistics]


def _batch_norm(data: Any, *statistics: Any, axis: int) -> Any:
    along_axis = (-1, *[1] * (data.ndim - 1 - axis % data.ndim))
    gamma, beta, mean, variance = (vector.reshape(along_axis) for vector in statistics)
    scale = gamma / np.sqrt(variance + _EPSILON)
    return data * scale + (beta - mean * scale)


def _batch_norm_training(data: Any, gamma: Any, beta: Any, *_running: Any, axis: int) -> Any:
    others = tuple(n for n in range(data.ndim) if n != axis % data.ndim)
    return _batch_norm(data, gamma, beta, data.mean(others), data.var(others), axis=axis)


def _on_mxnet(nd: Any, *inputs: Any, axis: int) -> Any:
    return nd.BatchNorm(*inputs, axis=axis, eps=_EPSILON, fix_gamma=False)


def _on_torch(training: bool, torch: Any, data: Any, *vectors: Any, axis: int) -> Any:
    gamma, beta, mean, variance = vectors
    batch_norm = torch.nn.functional.batch_norm
    result = batch_norm(data.movedim(axis, 1), mean, variance, gamma, beta, training, eps=_EPSILON)
    return result.movedim(1, axis)


def _layer_norm(data: Any, gamma: Any, beta: Any) -> Any:
    centred = data - data.mean(-1, keepdims=True)
    return centred / np.sqrt(data.var(-1, keepdims=True) + _EPSILON) * gamma + beta


_INFERENCE = Operator(
    "BatchNorm",
    # As NCHW. For another axis, the same channels are moved there.
    quick=(8, 32, 56, 56),
    full=(32, 64, 112, 112),
    variants={"axis": (1, -1, 0, 2)},
    inputs=_data_and_statistics,
    mxnet=_on_mxnet,
    numpy=_batch_norm,
    torch=functools.partial(_on_torch, False),
    gradients=(0, 1, 2),
    has_cudnn=True,
    work=moved,
    covers=["BatchNorm", "aten::batch_norm"],
)

globals().update(
    benchmarks(
        _INFERENCE,
        dataclasses.replace(
            _INFERENCE,
            name="BatchNormTraining",
            quick=(4, 32, 28, 28),
            numpy=_batch_norm_training,
            torch=functools.partial(_on_torch, True),
            training=True,
            gradients=(),
        ),
        Operator(
            "LayerNorm",
            quick=(128, 768),
            full=(4096, 1024),
            inputs=lambda s: [uniform(*s), uniform(s[1]), uniform(s[1], seed=1)],
            mxnet=lambda nd, *inputs: nd.LayerNorm(*inputs, eps=_EPSILON),
            numpy=_layer_norm,
            torch=lambda torch, x, w, b: torch.layer_norm(x, w.shape, w, b, _EPSILON),
            gradients=(0, 1, 2),
            work=moved,
            covers=["LayerNorm", "aten::layer_norm"],
        ),
        Operator(
            "RMSNorm",
            quick=(128, 768),
            full=(4096, 4096),
            inputs=lambda s: [uniform(*s), uniform(s[1])],
            numpy=lambda x, w: x / np.sqrt((x * x).mean(-1, keepdims=True) + _EPSILON) * w,
            torch=lambda torch, x, w: torch.rms_norm(x, w.shape, w, _EPSILON),
            gradients=(0, 1),
            work=moved,
            covers=["aten::rms_norm"],
        ),
    )
)
