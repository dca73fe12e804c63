"""The suite's GPU form: each unit of work is one launch of a CuPy kernel."""

from collections.abc import Callable
from typing import Any

import cupy
from work import UNITS

_KERNELS: dict[str, Callable[[Any], Any]] = {
    "add": lambda x: x + x,
    "exp": cupy.exp,
    "sum": lambda x: x.sum(),
    "column_sum": lambda x: x.sum(axis=0),
    "cumsum": lambda x: x.cumsum(),
    "transpose": lambda x: x.T.copy(),
}


def _benchmark(name: str, kernel: Callable[[Any], Any], width: int) -> Callable[[], None]:
    matrix = cupy.ones((width, width), "float32")

    def benchmark() -> None:
        for _ in range(UNITS[name]):
            kernel(matrix)
        cupy.cuda.Device().synchronize()

    benchmark.__name__ = f"time_{name}"
    return benchmark


globals().update(
    {
        f"time_{name}_{width}": _benchmark(f"{name}_{width}", kernel, width)
        for name, kernel in _KERNELS.items()
        for width in (32, 256, 1024, 2048, 4096)
    }
)
