"""The implementations of each operator, by the name that a case's `backend` parameter has."""

from __future__ import annotations

from typing import Mapping

from .base import Backend, Call, Reference
from .on_cupy import CuPy
from .on_mxnet import MXNetCpu, MXNetGpu
from .on_torch import Torch

__all__ = ["BACKENDS", "Backend", "Call"]

BACKENDS: Mapping[str, Backend] = {
    "mkldnn": MXNetCpu(mkldnn=True),
    "fallback": MXNetCpu(mkldnn=False),
    "numpy": Reference(),
    "mkldnn-threads": MXNetCpu(mkldnn=True, all_cores=True),
    "fallback-threads": MXNetCpu(mkldnn=False, all_cores=True),
    "onednn-torch": Torch(accelerated=True, device="cpu"),
    "native-torch": Torch(accelerated=False, device="cpu"),
    "cuda": MXNetGpu(cudnn=False),
    "cudnn": MXNetGpu(cudnn=True),
    "cub": CuPy("cub"),
    "cub-block": CuPy("cub-block"),
    "cupy": CuPy("cupy"),
    "cudnn-torch": Torch(accelerated=True),
    "cuda-torch": Torch(accelerated=False),
}
