"""Operators that slide a window over an image, in NCHW layout."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, uniform


def _image_and_filters(shape: Shape) -> Arrays:
    channels = shape[1]
    return [uniform(*shape), uniform(channels, channels, 3, 3) / channels, uniform(channels)]


def _three_by_three(function: Any, image: Any, filters: Any, bias: Any) -> Any:
    options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": bias.size, "no_bias": False}
    return function(image, filters, bias, **options)


def _windows(image: Any, fill: float) -> Any:
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=fill)
    return sliding_window_view(padded, (3, 3), axis=(2, 3))


def _correlate(image: Any, filters: Any, bias: Any) -> Any:
    channels_last = np.tensordot(_windows(image, 0), filters, axes=([1, 4, 5], [1, 2, 3]))
    return (channels_last + bias).transpose(0, 3, 1, 2)


def _max_pool(image: Any) -> Any:
    windows = _windows(image, -np.inf)[:, :, ::2, ::2]
    return functools.reduce(np.maximum, (windows[..., i, j] for i, j in np.ndindex(3, 3)))


globals().update(
    benchmarks(
        Operator(
            "Convolution",
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            inputs=_image_and_filters,
            mxnet=lambda nd, *inputs: _three_by_three(nd.Convolution, *inputs),
            numpy=_correlate,
            gradients=(0, 1, 2),
        ),
        Operator(
            "Deconvolution",
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            inputs=_image_and_filters,
            mxnet=lambda nd, *inputs: _three_by_three(nd.Deconvolution, *inputs),
            numpy=lambda x, w, b: _correlate(x, w.swapaxes(0, 1)[..., ::-1, ::-1], b),
            gradients=(0, 1, 2),
        ),
        Operator(
            "Pooling",
            quick=(2, 32, 56, 56),
            full=(32, 64, 112, 112),
            mxnet=lambda nd, x: nd.Pooling(
                x, pool_type="max", kernel=(3, 3), stride=(2, 2), pad=(1, 1)
            ),
            numpy=_max_pool,
        ),
    )
)
