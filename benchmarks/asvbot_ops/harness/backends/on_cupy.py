"""CuPy, with CUB for the whole device, with CUB within each block, and with neither."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Any, Callable, Sequence

from ..operator import Arrays, Operator
from .base import Backend, Call, Variant, dense, require

_KERNEL = re.compile(r"(?:\b|(?<=\\n))(_Z\w+|cupy_\w+|asvbot_\w+)")


def kernels_in(graph: str) -> list[str]:
    """From a captured CUDA graph, as the text of a DOT file."""
    names = []
    for name in _KERNEL.findall(graph):
        # CUB's own kernels have C++ names, which change with its version and the card.
        if device_wide := re.search(r"3cub.*?(Device[A-Za-z]+?Kernel)", name):
            names.append(f"CUB {device_wide[1]}")
        else:
            names.append(f"{'CUB' if '_cub_' in name else 'CUDA'} {name}")
    return names


@dataclass
class CuPy(Backend):
    path: str
    on_gpu = True

    def __post_init__(self) -> None:
        self.fallback = None if self.path == "cupy" else "cupy"

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        has_path = operator.cupy is not None and self.path in operator.cupy_backends
        return direction == "forward" and has_path

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        cupy = self._load()
        inputs = [cupy.asarray(dense(array)) for array in arrays]
        function = operator.others.get(name, operator.cupy)
        assert function
        launch, device = functools.partial(function, cupy, *inputs, **variant), cupy.cuda.Device()

        def call() -> Any:
            output = launch()
            device.synchronize()
            return output

        # A row with no CUB path has nothing to prove, and may wait for the card, as sort does.
        vars(call)["launch"] = launch if len(operator.cupy_backends) > 1 else None
        return call

    def to_numpy(self, output: Any) -> Any:
        return output.get()

    def kernels(self, call: Call) -> Sequence[str]:
        if not (launch := vars(call)["launch"]):
            return ()
        with self._load().cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                launch()
            finally:
                graph = stream.end_capture()
        return kernels_in(graph.debug_dot_str())

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        pool = self._load().get_default_memory_pool()
        pool.free_all_blocks()
        before = pool.total_bytes()
        prepare()()
        return int(pool.total_bytes() - before)

    def _load(self) -> Any:
        require("cupy", "CuPy")
        import cupy

        try:
            cupy.cuda.runtime.getDeviceCount()
        except cupy.cuda.runtime.CUDARuntimeError as error:
            raise NotImplementedError(f"CuPy finds no GPU: {error}") from error
        # Routines are tried first, and are device-wide. Reductions then use a block each.
        cupy._core.set_routine_accelerators(["cub"] * (self.path == "cub"))
        cupy._core.set_reduction_accelerators(["cub"] * (self.path == "cub-block"))
        return cupy
