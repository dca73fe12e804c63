"""What the harness asks of a backend."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.util
import os
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from ..operator import Arrays, Operator, Shape, Tiled, dense

Call = Callable[[], Any]
Variant = Mapping[str, Any]

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def size() -> str:
    return os.environ.get("ASVBOT_SIZE", "quick")


def require(module: str, title: str) -> None:
    """To asv, NotImplementedError is a skip."""
    if importlib.util.find_spec(module) is None:
        raise NotImplementedError(f"{title} is not installed.")


@functools.lru_cache(maxsize=None)
def keep_freed_memory() -> None:
    """By the luck of a process's heap, glibc may or may not hand each output back to the kernel.

    The page faults of the next call then cost more than most operators do.
    """
    with contextlib.suppress(AttributeError):  # Another C library.
        for parameter, value in ((_M_TRIM_THRESHOLD, 1 << 30), (_M_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(parameter, value)


def as_list(output: Any) -> list[Any]:
    return list(output) if isinstance(output, (list, tuple)) else [output]


class Backend:
    """As it stands, it runs a row's `others[name]` on NumPy's arrays."""

    # The backend that this one should beat.
    fallback: str | None = None
    # The first of these that ran has the right output. Two frameworks' backward passes may differ.
    references: Sequence[str] = ("numpy", "fallback")
    on_gpu = False
    # The harness then waits for the first CUDA card after each call, and watches its clocks.
    on_cuda = False
    # A call only queues kernels on the default stream, so events can time them.
    only_queues = False
    # Another backend that has the same `preload`, and whose processes may serve this one too.
    preload_as: str | None = None

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        return direction == "forward" and name in operator.others

    def inputs(self, operator: Operator, shape: Shape, variant: Variant) -> Arrays:
        """What `forward` is given."""
        arrays = operator.inputs(shape, **variant)
        return [each.dense if isinstance(each, Tiled) else each for each in arrays]

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        """A call that waits for its work, unless `on_cuda`. Raises NotImplementedError to skip."""
        return functools.partial(operator.others[name], *map(dense, arrays), **variant)

    def preload(self) -> None:
        """Imports the library, if that is slow, and does nothing that a fork would lose.

        NotImplementedError skips all the backend's cases.
        """

    def writable_inputs(self, call: Call) -> Arrays:
        """Those that are to be put back before each call, if the first has changed them."""
        return ()

    def outputs(self, operator: Operator, call: Call) -> Arrays:
        return as_list(call())

    def to_numpy(self, output: Any) -> Any:
        return np.asarray(output)

    def facts(self, operator: Operator, arrays: Arrays, outputs: Arrays) -> dict[str, Any]:
        """For `asvbot_inspect`, from what a forward call was given and has returned."""
        if not operator.work:
            return {}
        amount, unit = operator.work([*map(dense, arrays)], [*map(self.to_numpy, outputs)])
        return {"work": {"amount": float(amount), "unit": unit}}

    def captured(self, call: Call, times: int) -> Call:
        """A call that replays so many of these from a CUDA graph."""
        raise NotImplementedError("This backend cannot capture a CUDA graph.")

    def kernels(self, call: Call) -> Sequence[str]:
        """Those that no library logs. Each name starts with its library's."""
        return ()

    def peak_device_bytes(self, prepare: Callable[[], Call]) -> int:
        raise NotImplementedError("This backend does not report its device's memory.")


class Reference(Backend):
    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        return direction == "forward" and operator.numpy is not None

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        assert operator.numpy
        keep_freed_memory()
        return functools.partial(operator.numpy, *map(dense, arrays), **variant)
