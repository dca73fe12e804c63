"""MXNet, on the CPU with and without MKLDNN, and on the GPU with and without cuDNN."""

from __future__ import annotations

import functools
import os
import sys
from dataclasses import dataclass
from typing import Any, Callable

from ..card import require_driver
from ..operator import Arrays, Operator, Sparse, dense, uniform
from .base import Backend, Call, Variant, as_list, keep_freed_memory, require, size

# MXNet 2 renamed the switch.
_SWITCHES = ("MXNET_MKLDNN_ENABLED", "MXNET_ONEDNN_ENABLED")
_CUDNN_OFF = ("Convolution", "Deconvolution", "Pooling", "BatchNorm", "Dropout")


@functools.lru_cache(maxsize=None)
def features(mx: Any) -> set[str]:
    return {feature.name for feature in mx.runtime.feature_list() if feature.enabled}


def is_accelerated() -> bool:
    """For a model that has to be built differently on the plain path."""
    return _MXNet.accelerated


class _MXNet(Backend):
    accelerated = True

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        mx, inputs = self._ready(operator, arrays)
        run = self._bind(mx, operator, inputs, variant)

        def call() -> Any:
            output = run()
            mx.nd.waitall()
            return output

        mx.autograd.set_training(operator.training)
        return call

    def backward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        mx, inputs = self._ready(operator, arrays)
        for position in operator.gradients:
            inputs[position].attach_grad()
        with mx.autograd.record():
            output = as_list(self._bind(mx, operator, inputs, variant)())[0]
        values = uniform(*output.shape or (1,)).astype(output.dtype)
        upstream = mx.nd.array(values, dtype=output.dtype).reshape(output.shape)
        gradients = [inputs[position] for position in operator.gradients]

        def call() -> Any:
            mx.autograd.backward(output, upstream, retain_graph=True)
            mx.nd.waitall()
            return [array.grad for array in gradients]

        return call

    def to_numpy(self, output: Any) -> Any:
        return output.asnumpy()

    def _ready(self, operator: Operator, arrays: Arrays) -> tuple[Any, list[Any]]:
        mx = self._load()
        if operator.is_large and "INT64_TENSOR_SIZE" not in features(mx):
            raise NotImplementedError("This build of MXNet has no 64-bit tensor sizes.")
        mx.util.set_np_shape(False)
        mx.autograd.set_training(False)
        mx.random.seed(0)
        keep_freed_memory()

        def convert(array: Any) -> Any:
            if not dense(array).shape:
                with mx.util.np_shape():
                    return mx.nd.array(array, dtype=array.dtype)
            if isinstance(array, Sparse):
                return convert(array.dense).tostype(array.storage)
            return mx.nd.array(dense(array), dtype=dense(array).dtype)

        return mx, [convert(array) for array in arrays]

    def _bind(self, mx: Any, operator: Operator, inputs: Arrays, variant: Variant) -> Call:
        if operator.model:
            call: Call = operator.model(mx, *inputs, **variant)
            return call
        function = operator.mxnet if self.accelerated else operator.fallback or operator.mxnet
        assert function
        return functools.partial(function, self._functions(mx), *inputs, **variant)

    def _functions(self, mx: Any) -> Any:
        return mx.nd

    def _load(self) -> Any:
        raise NotImplementedError


def _import_with(variables: dict[str, str]) -> Any:
    """MXNet reads these once, so a process can serve only one setting of them."""
    if "mxnet" not in sys.modules:
        require("mxnet", "MXNet")
        os.environ.update(variables)
    for name, value in variables.items():
        if os.environ.get(name, "1") != value:
            raise RuntimeError(f"This process has already loaded MXNet with another {name}.")
    import mxnet.runtime

    return mxnet


@dataclass
class MXNetCpu(_MXNet):
    mkldnn: bool
    all_cores: bool = False

    def __post_init__(self) -> None:
        self.fallback = "fallback" + "-threads" * self.all_cores if self.mkldnn else None

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        in_size = not self.all_cores or (operator.in_depth and size() == "full")
        is_redundant = operator.same_without_mkldnn and size() != "full"
        has_path = self.mkldnn or not (operator.needs_mkldnn or is_redundant)
        return in_size and has_path and bool(operator.mxnet or operator.model)

    def preload(self) -> None:
        self._load()

    def _load(self) -> Any:
        variables = dict.fromkeys(_SWITCHES, str(int(self.mkldnn)))
        if self.all_cores:
            variables["OMP_NUM_THREADS"] = str(os.cpu_count())
        mx = _import_with(variables)
        if self.mkldnn and not features(mx) & {"MKLDNN", "ONEDNN"}:
            raise NotImplementedError("This build of MXNet has no MKLDNN.")
        _MXNet.accelerated = self.mkldnn
        return mx


@dataclass
class MXNetGpu(_MXNet):
    cudnn: bool
    on_gpu = on_cuda = True

    def __post_init__(self) -> None:
        self.fallback = "cuda" if self.cudnn else None

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        has_path = operator.has_cudnn or not self.cudnn
        return has_path and operator.on_gpu and bool(operator.mxnet or operator.model)

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        """The pool keeps what it has taken, so the card's free memory shows the peak."""
        mx = self._load()
        mx.gpu().empty_cache()
        free_before = mx.context.gpu_memory_info()[0]
        prepare()()
        return int(free_before - mx.context.gpu_memory_info()[0])

    def preload(self) -> None:
        self._import()  # A fork cannot use a CUDA that its parent has started.

    def _functions(self, mx: Any) -> Any:
        return mx.nd if self.cudnn else _WithoutCudnn(mx.nd)

    def _import(self) -> Any:
        require("mxnet", "MXNet")
        require_driver()
        mx = _import_with({})
        if "CUDA" not in features(mx):
            raise NotImplementedError("This build of MXNet has no CUDA.")
        if self.cudnn and "CUDNN" not in features(mx):
            raise NotImplementedError("This build of MXNet has no cuDNN.")
        return mx

    def _load(self) -> Any:
        mx = self._import()
        if reason := _why_no_card(mx):
            raise NotImplementedError(reason)
        mx.gpu().__enter__()  # For the rest of the process, which serves this backend alone.
        _MXNet.accelerated = self.cudnn
        return mx


@functools.lru_cache(maxsize=None)
def _why_no_card(mx: Any) -> str | None:
    try:
        mx.nd.ones(1, ctx=mx.gpu()).asnumpy()
    except mx.MXNetError as error:
        return f"MXNet cannot use a GPU here: {str(error).strip().splitlines()[-1]}"
    return None


class _WithoutCudnn:
    def __init__(self, nd: Any) -> None:
        self._nd = nd
        for name in _CUDNN_OFF:
            setattr(self, name, functools.partial(getattr(nd, name), cudnn_off=True))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._nd, name)
