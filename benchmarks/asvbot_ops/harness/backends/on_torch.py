"""PyTorch: on the CPU with and without oneDNN, and on the GPU with and without cuDNN."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any, Callable

from .. import frameworks
from ..card import require_driver
from ..operator import Arrays, ForTorch, Operator, Shape, Sparse, Tiled, dense, drawn
from .base import Backend, Call, Variant, as_list, keep_freed_memory, require, size

# By device: the library's name in `torch.backends`, and the backend that does without.
_LIBRARIES = {"cpu": ("mkldnn", "native-torch"), "cuda": ("cudnn", "cuda-torch")}


@dataclass
class Torch(Backend):
    accelerated: bool
    device: str = "cuda"

    def __post_init__(self) -> None:
        self._switch, plain = _LIBRARIES[self.device]
        self.fallback = self.preload_as = plain if self.accelerated else None
        self.references = ("numpy", plain)
        self.on_gpu = self.on_cuda = self.only_queues = self.device == "cuda"

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        is_redundant = not self.accelerated and operator.same_without_mkldnn and size() != "full"
        on_device = operator.on_gpu if self.on_gpu else operator.on_cpu
        return on_device and not is_redundant and bool(operator.torch or operator.torch_model)

    def inputs(self, operator: Operator, shape: Shape, variant: Variant) -> Arrays:
        return operator.inputs(shape, **variant)

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        torch = self._load()
        return _bind(torch, operator, self._tensors(torch, arrays), variant)

    def backward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        torch = self._load()
        inputs = self._tensors(torch, arrays)
        wanted = [inputs[position].requires_grad_() for position in operator.gradients]
        outputs = as_list(_bind(torch, operator, inputs, variant)())
        output = next((each for each in outputs if each.requires_grad), None)
        if output is None:
            raise NotImplementedError(f"{operator.name} has no gradient in this PyTorch.")
        upstream = torch.empty_like(output).copy_(*self._tensors(torch, [drawn(output.shape)]))
        # What `torch.autograd.grad` calls, after checks that outlast a kernel and import SymPy.
        engine = torch.autograd.Variable._execution_engine
        options = {"keep_graph": True, "create_graph": False, "accumulate_grad": False}
        return functools.partial(
            engine.run_backward, (output,), (upstream,), inputs=tuple(wanted), **options
        )

    def preload(self) -> None:
        self._import()

    def to_numpy(self, output: Any) -> Any:
        return frameworks.to_numpy(output)

    def facts(self, operator: Operator, arrays: Arrays, outputs: Arrays) -> dict[str, Any]:
        threads = {} if self.on_gpu else {"threads": frameworks.threads()}
        return {**super().facts(operator, arrays, outputs), **threads}

    def captured(self, call: Call, times: int) -> Call:
        return frameworks.captured_by_torch(call, times)

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        cuda = self._load().cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        prepare()()
        return int(cuda.max_memory_allocated() - before)

    def _tensors(self, torch: Any, arrays: Arrays) -> list[Any]:
        def convert(array: Any) -> Any:
            if isinstance(array, Tiled):
                count = math.prod(array.shape)
                repeated = convert(array.tile).repeat(count // len(array.tile) + 1)
                return repeated[:count].reshape(array.shape).clone()
            if isinstance(array, ForTorch):
                return array.convert(torch, convert(array.dense))
            tensor = torch.tensor(dense(array), device=self.device)
            if isinstance(array, Sparse):
                return tensor.to_sparse_csr() if array.storage == "csr" else tensor.to_sparse(1)
            return tensor

        return [convert(array) for array in arrays]

    def _import(self) -> Any:
        require("torch", "PyTorch")
        if self.on_gpu:
            require_driver()
        import torch

        if self.on_gpu and not torch.backends.cuda.is_built():
            raise NotImplementedError("This build of PyTorch has no CUDA.")
        return torch

    def _load(self) -> Any:
        torch = self._import()
        if self.on_gpu and not torch.cuda.is_available():
            raise NotImplementedError("PyTorch finds no GPU.")
        # A build that lacks the library, or has it off, runs as it is: its log then shows the loss.
        library = getattr(torch.backends, self._switch)
        library.enabled = _is_on_by_default(library) and self.accelerated
        if self.on_gpu:
            # TF32 keeps ten bits of each float32, and would fail the output check.
            library.allow_tf32 = False
            torch.backends.cuda.enable_cudnn_sdp(library.enabled)
        keep_freed_memory()
        return torch


@functools.lru_cache(maxsize=None)
def _is_on_by_default(library: Any) -> bool:
    return bool(library.enabled)


def _bind(torch: Any, operator: Operator, inputs: Arrays, variant: Variant) -> Call:
    if operator.torch_model:
        call: Call = operator.torch_model(torch, *inputs, **variant)
        return call
    assert operator.torch
    return functools.partial(operator.torch, torch, *inputs, **variant)
