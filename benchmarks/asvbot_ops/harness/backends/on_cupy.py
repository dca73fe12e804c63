"""CuPy, with CUB for the whole device, with CUB within each block, and with neither."""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
import tempfile
from dataclasses import dataclass
from typing import Any, Callable, Sequence

import numpy as np

from .. import frameworks
from ..card import card, require_driver
from ..operator import Arrays, Operator, Shape, Sparse, Tiled, dense
from .base import Backend, Call, Variant, require

_KERNEL = re.compile(r"(?:\b|(?<=\\n))(_Z\w+|cupy_\w+|asvbot_\w+)")
# Where CuPy enters CUB. Its own tests watch the same functions.
CUB_ENTRIES = {
    "cupy.cuda.cub": (
        "device_reduce",
        "device_segmented_reduce",
        "device_scan",
        "device_histogram",
    ),
    "cupy._core._cub_reduction": ("_SimpleCubReductionKernel_get_cached_function",),
}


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


@functools.lru_cache(maxsize=None)
def scipy_of(cupy: Any, name: str) -> Any:
    """CuPy's form of a SciPy module, or SciPy's own where NumPy stands in for CuPy."""
    return importlib.import_module(f"{'scipy' if cupy is np else 'cupyx.scipy'}.{name}")


@dataclass
class CuPy(Backend):
    path: str
    on_gpu = on_cuda = only_queues = True
    references = ("numpy", "cupy")

    def __post_init__(self) -> None:
        self.fallback = self.preload_as = None if self.path == "cupy" else "cupy"

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        has_path = operator.cupy is not None and self.path in operator.cupy_backends
        return direction == "forward" and has_path

    def inputs(self, operator: Operator, shape: Shape, variant: Variant) -> Arrays:
        return operator.inputs(shape, **variant)

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        cupy = self._load()
        if variant.get("storage") == "row_sparse":
            raise NotImplementedError("CuPy has no row-sparse storage.")

        def convert(array: Any) -> Any:
            if isinstance(array, Tiled):
                return cupy.resize(cupy.asarray(array.tile), array.shape)
            values = cupy.asarray(dense(array))
            is_sparse = isinstance(array, Sparse)
            return scipy_of(cupy, "sparse").csr_matrix(values) if is_sparse else values

        function = operator.others.get(name, operator.cupy)
        assert function
        return functools.partial(function, cupy, *map(convert, arrays), **variant)

    def preload(self) -> None:
        self._import()

    def to_numpy(self, output: Any) -> Any:
        return frameworks.to_numpy(output)

    def captured(self, call: Call, times: int) -> Call:
        return frameworks.captured_by_cupy(call, times)

    def kernels(self, call: Call) -> Sequence[str]:
        try:
            return self._in_graph(call)
        except RuntimeError:  # A routine that waits for the card, as a histogram does.
            return entries_reached(call)

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        pool = self._load().get_default_memory_pool()
        pool.free_all_blocks()
        before = pool.total_bytes()
        prepare()()
        return int(pool.total_bytes() - before)

    def _in_graph(self, call: Call) -> Sequence[str]:
        graph, _ = frameworks.graph_by_cupy(call, 1)
        with tempfile.NamedTemporaryFile("r") as file:
            card().write_graph(graph.graph, file.name)
            return kernels_in(file.read())

    def _import(self) -> Any:
        require("cupy", "CuPy")
        require_driver()
        return importlib.import_module("cupy")

    def _load(self) -> Any:
        cupy = self._import()
        try:
            cupy.cuda.runtime.getDeviceCount()
        except cupy.cuda.runtime.CUDARuntimeError as error:
            raise NotImplementedError(f"CuPy finds no GPU: {error}") from error
        # Routines are tried first, and are device-wide. Reductions then use a block each.
        cupy._core.set_routine_accelerators(["cub"] * (self.path == "cub"))
        cupy._core.set_reduction_accelerators(["cub"] * (self.path == "cub-block"))
        return cupy


def entries_reached(call: Call) -> list[str]:
    from unittest import mock

    with contextlib.ExitStack() as stack:
        watched = {
            name: stack.enter_context(mock.patch.object(module, name, wraps=getattr(module, name)))
            for path, names in CUB_ENTRIES.items()
            for module in [importlib.import_module(path)]
            for name in names
        }
        call()
    return [f"CUB {name}" for name, spy in watched.items() for _ in range(spy.call_count)]
