"""Operators that slide a window over an image, whose sides are in the order NCHW."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .harness.cases import benchmarks
from .harness.operator import Arrays, ForTorch, Operator, Shape, moved, uniform


def _image_and_filters(shape: Shape) -> Arrays:
    channels = shape[1]
    return [uniform(*shape), uniform(channels, channels, 3, 3) / channels, uniform(channels)]


def _channels_last(shape: Shape) -> Arrays:
    def convert(torch: Any, tensor: Any) -> Any:
        return tensor.contiguous(memory_format=torch.channels_last)

    image, filters, bias = _image_and_filters(shape)
    return [ForTorch(image, convert), ForTorch(filters, convert), bias]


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


def _grouped_filters(shape: Shape, groups: int) -> Arrays:
    channels = shape[1]
    return [uniform(*shape), uniform(channels, channels // groups, 3, 3) * groups / channels]


def _depthwise_filters(shape: Shape) -> Arrays:
    return _grouped_filters(shape, groups=shape[1])


def _grouped(nd: Any, image: Any, filters: Any, **_variant: Any) -> Any:
    channels, per_group = filters.shape[:2]
    options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": channels, "no_bias": True}
    return nd.Convolution(image, filters, num_group=channels // per_group, **options)


def _correlate_groups(image: Any, filters: Any, **_variant: Any) -> Any:
    channels, per_group = filters.shape[:2]
    groups = channels // per_group
    windows = _windows(image, 0).reshape(len(image), groups, per_group, *image.shape[2:], 3, 3)
    kernels = filters.reshape(groups, per_group, per_group, 3, 3)
    return np.einsum("ngchwij,gocij->ngohw", windows, kernels).reshape(image.shape)


def _torch_grouped(torch: Any, image: Any, filters: Any, **_variant: Any) -> Any:
    return torch.conv2d(image, filters, padding=1, groups=image.shape[1] // filters.shape[1])


def convolution_flop(inputs: Arrays, outputs: Arrays) -> tuple[float, str]:
    return 2 * outputs[0].size * inputs[1][0].size, "FLOP"


globals().update(
    benchmarks(
        Operator(
            "Convolution",
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            inputs=_image_and_filters,
            mxnet=lambda nd, *inputs: _three_by_three(nd.Convolution, *inputs),
            numpy=_correlate,
            torch=lambda torch, x, w, b: torch.conv2d(x, w, b, padding=1),
            gradients=(0, 1, 2),
            has_cudnn=True,
            in_depth=True,
            work=convolution_flop,
            covers=["Convolution", "aten::conv2d"],
        ),
        Operator(
            "ChannelsLastConvolution",
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            inputs=_channels_last,
            numpy=_correlate,
            torch=lambda torch, x, w, b: torch.conv2d(x, w, b, padding=1),
            gradients=(0, 1, 2),
            work=convolution_flop,
        ),
        Operator(
            "GroupedConvolution",
            quick=(2, 64, 14, 14),
            full=(32, 128, 56, 56),
            variants={"groups": (4,)},
            inputs=_grouped_filters,
            mxnet=_grouped,
            numpy=_correlate_groups,
            torch=_torch_grouped,
            gradients=(0, 1),
            has_cudnn=True,
            work=convolution_flop,
        ),
        Operator(
            "DepthwiseConvolution",
            quick=(2, 32, 28, 28),
            full=(32, 144, 56, 56),
            inputs=_depthwise_filters,
            mxnet=_grouped,
            numpy=_correlate_groups,
            torch=_torch_grouped,
            gradients=(0, 1),
            has_cudnn=True,
            work=convolution_flop,
        ),
        Operator(
            "Deconvolution",
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            inputs=_image_and_filters,
            mxnet=lambda nd, *inputs: _three_by_three(nd.Deconvolution, *inputs),
            numpy=lambda x, w, b: _correlate(x, w.swapaxes(0, 1)[..., ::-1, ::-1], b),
            torch=lambda torch, x, w, b: torch.conv_transpose2d(x, w, b, padding=1),
            gradients=(0, 1, 2),
            has_cudnn=True,
            work=convolution_flop,
            covers=["Deconvolution", "aten::conv_transpose2d"],
        ),
        Operator(
            "Pooling",
            quick=(2, 32, 56, 56),
            full=(32, 64, 112, 112),
            mxnet=lambda nd, x: nd.Pooling(
                x, pool_type="max", kernel=(3, 3), stride=(2, 2), pad=(1, 1)
            ),
            numpy=_max_pool,
            torch=lambda torch, x: torch.max_pool2d(x, 3, 2, 1),
            has_cudnn=True,
            work=moved,
            covers=["Pooling", "aten::max_pool2d"],
        ),
        Operator(
            "GlobalPooling",
            quick=(8, 512, 7, 7),
            full=(64, 2048, 7, 7),
            mxnet=lambda nd, x: nd.Pooling(x, pool_type="avg", global_pool=True),
            numpy=lambda x: x.mean(axis=(2, 3), keepdims=True),
            torch=lambda torch, x: torch.nn.functional.adaptive_avg_pool2d(x, 1),
            cupy=lambda cupy, x: x.mean(axis=(2, 3), keepdims=True),
            cupy_backends=["cub", "cupy"],
            has_cudnn=True,
            work=moved,
        ),
    )
)
