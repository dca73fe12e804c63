"""int8. The convolution and the pooling have the shapes of the float32 rows in convolution.py."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .convolution import convolution_flop
from .harness.backends.on_mxnet import is_accelerated
from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, moved, uniform

# Rounding either way moves a value by one step, of about 64 in the typical value.
_ONE_STEP = 0.02


def _range(low: float, high: float) -> Arrays:
    return [np.array([low], "float32"), np.array([high], "float32")]


def _steps(shape: Shape, dtype: str, most: float = 127) -> Any:
    return (uniform(*shape, low=-(dtype != "uint8")) * most).astype(dtype)


def _convolution_inputs(shape: Shape, dtype: str) -> Arrays:
    filters = (shape[1], shape[1], 3, 3)
    if dtype == "float32":
        return [uniform(*shape), uniform(*filters)]
    # MKLDNN takes only unsigned data.
    return [_steps(shape, "uint8"), _steps(filters, "int8"), *_range(0, 1), *_range(-1, 1)]


def _needs_mkldnn() -> None:
    if not is_accelerated():
        raise NotImplementedError("MXNet has no CPU kernel for this int8 operator but MKLDNN's.")


def _convolution(nd: Any, image: Any, filters: Any, *ranges: Any, dtype: str) -> Any:
    options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": len(filters), "no_bias": True}
    if dtype == "float32":
        return nd.Convolution(image, filters, **options)
    _needs_mkldnn()
    return nd.contrib.quantized_conv(image, filters, None, *ranges, **options)[0]


def _pooling(nd: Any, image: Any, *ranges: Any, dtype: str) -> Any:
    options = {"pool_type": "max", "kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}
    if dtype == "float32":
        return nd.Pooling(image, **options)
    _needs_mkldnn()
    return nd.contrib.quantized_pooling(image, *ranges, **options)[0]


def _quantize(torch: Any, x: Any, *_range: Any) -> Any:
    return torch.quantize_per_tensor(x, 1 / 127, 0, torch.qint8)


def _dequantize(torch: Any, steps: Any, *_range: Any) -> Any:
    return _quantize(torch, steps / 127).dequantize


def _convolution_on_torch(torch: Any, image: Any, filters: Any, *_ranges: Any, dtype: str) -> Any:
    if dtype == "float32":
        return functools.partial(torch.conv2d, image, filters, padding=1)
    # PyTorch's switch for oneDNN does not choose among its int8 engines.
    engines = ("onednn",) * torch.backends.mkldnn.enabled + ("fbgemm", "qnnpack")
    quantized = torch.backends.quantized
    quantized.engine = next(each for each in engines if each in quantized.supported_engines)
    data = torch.quantize_per_tensor(image / 127, 1 / 127, 0, torch.quint8)
    weights = _quantize(torch, filters / 127)
    packed = torch.ops.quantized.conv2d_prepack(weights, None, [1, 1], [1, 1], [1, 1], 1)
    return functools.partial(torch.ops.quantized.conv2d.new, data, packed, 0.25, 128)


def _pooling_on_torch(torch: Any, image: Any, *_ranges: Any, dtype: str) -> Any:
    data = image if dtype == "float32" else _quantize(torch, image / 127)
    return functools.partial(torch.max_pool2d, data, 3, 2, 1)


def _conversion(name: str, inputs: Any, numpy: Any, **params: Any) -> Operator:
    def convert(nd: Any, *arrays: Any) -> Any:
        output = getattr(nd.contrib, name)(*arrays, **params)
        return output[0] if isinstance(output, list) else output

    return Operator(
        name,
        convert,
        numpy,
        inputs=inputs,
        gradients=(),
        work=moved,
        tolerance=_ONE_STEP,
        reorder_is_kernel=True,
        # These run it even with the switch off.
        needs_mkldnn=True,
        covers=[f"_contrib_{name}"],
    )


def _to_int8(x: Any, *_range: Any) -> Any:
    return np.rint(x * 127).astype("int8")


_CALIBRATED: dict[str, Any] = {"min_calib_range": -1, "max_calib_range": 1}

globals().update(
    benchmarks(
        replace(
            _conversion(
                "quantize", lambda s: [uniform(*s), *_range(-1, 1)], _to_int8, out_type="int8"
            ),
            torch=_quantize,
            covers=["_contrib_quantize", "aten::quantize_per_tensor"],
        ),
        _conversion(
            "quantize_v2", lambda s: [uniform(*s)], _to_int8, out_type="int8", **_CALIBRATED
        ),
        replace(
            _conversion(
                "dequantize",
                lambda s: [_steps(s, "int8"), *_range(-1, 1)],
                lambda x, *_: x / np.float32(127),
            ),
            torch_model=_dequantize,
            covers=["_contrib_dequantize", "aten::dequantize"],
        ),
        _conversion(
            "requantize",
            lambda s: [_steps(s, "int32", 2e9), *_range(-1, 1)],
            lambda x, *_: _to_int8(x / np.float32(2**31)),
            **_CALIBRATED,
        ),
        Operator(
            "Convolution",
            _convolution,
            quick=(2, 32, 28, 28),
            full=(32, 64, 56, 56),
            variants={"dtype": ("int8", "float32")},
            inputs=_convolution_inputs,
            torch_model=_convolution_on_torch,
            gradients=(),
            on_gpu=False,
            work=convolution_flop,
            covers=["_contrib_quantized_conv"],
        ),
        Operator(
            "Pooling",
            _pooling,
            quick=(2, 32, 56, 56),
            full=(32, 64, 112, 112),
            variants={"dtype": ("int8", "float32")},
            inputs=lambda s, dtype: [_steps(s, dtype), *_range(-1, 1)],
            torch_model=_pooling_on_torch,
            gradients=(),
            on_gpu=False,
            work=moved,
            covers=["_contrib_quantized_pooling"],
        ),
    )
)
