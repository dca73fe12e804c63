"""PyTorch on the GPU, with cuDNN and without: MXNet's wheels have no code for current cards."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any, Callable

from ..operator import Arrays, Operator, uniform
from .base import Backend, Call, Variant, require


@dataclass
class Torch(Backend):
    cudnn: bool
    device: str = "cuda"
    on_gpu = True

    def __post_init__(self) -> None:
        self.fallback = "cuda-torch" if self.cudnn else None

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        return operator.torch is not None

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        torch, _, run = self._bind(operator, arrays, variant)
        return self._waiting(torch, run)

    def backward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        torch, inputs, run = self._bind(operator, arrays, variant)
        wanted = [inputs[position].requires_grad_() for position in operator.gradients]
        output = run()
        upstream = torch.tensor(uniform(*output.shape), device=self.device, dtype=output.dtype)
        return self._waiting(
            torch, lambda: torch.autograd.grad(output, wanted, upstream, retain_graph=True)
        )

    def to_numpy(self, output: Any) -> Any:
        return output.detach().cpu().numpy()

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        cuda = self._load().cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        prepare()()
        return int(cuda.max_memory_allocated() - before)

    def _bind(self, operator: Operator, arrays: Arrays, variant: Variant) -> tuple[Any, Any, Call]:
        assert operator.torch
        torch = self._load()
        inputs = [torch.tensor(array, device=self.device) for array in arrays]
        return torch, inputs, functools.partial(operator.torch, torch, *inputs, **variant)

    def _waiting(self, torch: Any, launch: Call) -> Call:
        wait = getattr(torch, self.device).synchronize

        def call() -> Any:
            output = launch()
            wait()
            return output

        return call

    def _load(self) -> Any:
        require("torch", "PyTorch")
        import torch

        if self.device == "cuda" and not torch.cuda.is_available():
            raise NotImplementedError("PyTorch finds no GPU.")
        if self.cudnn and not torch.backends.cudnn.is_available():
            raise NotImplementedError("This build of PyTorch has no cuDNN.")
        torch.backends.cudnn.enabled = self.cudnn
        # TF32 keeps ten bits of each float32, and would fail the output check.
        torch.backends.cudnn.allow_tf32 = False
        return torch
