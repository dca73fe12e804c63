"""The first CUDA card, through the two libraries that come with its driver.

They serve every framework alike, and need nothing installed beside it.
"""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_ulonglong, c_void_p
from typing import Any

_L2_CACHE_SIZE, _SM_CLOCK = 38, 1
# NVML's reasons: the power cap, a hardware slowdown, two for heat, and the power brake.
_THROTTLING = 0x04 | 0x08 | 0x20 | 0x40 | 0x80
# As in nvbench. A card under steady load is often a little below its top clock.
_LEAST_SHARE_OF_CLOCK = 0.75


def require_driver() -> None:
    """It does not start CUDA, so a fork still can."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NotImplementedError("There is no NVIDIA driver.") from error


class _Library:
    def __init__(self, file: str) -> None:
        self._library = ctypes.CDLL(file)

    def call(self, function: str, *arguments: Any) -> None:
        if status := getattr(self._library, function)(*arguments):
            raise RuntimeError(f"{function} failed with status {status}.")

    def get(self, kind: Any, function: str, *arguments: Any, last: bool = False) -> Any:
        """CUDA writes its answer to the first argument, and NVML to the last."""
        answer = kind()
        self.call(function, *((*arguments, byref(answer)) if last else (byref(answer), *arguments)))
        return answer


class Card:
    """All its work goes to the default stream, which CuPy and PyTorch use too."""

    def __init__(self) -> None:
        cuda = self._cuda = _Library("libcuda.so.1")
        cuda.call("cuInit", 0)
        self._device = cuda.get(c_int, "cuDeviceGet", 0)
        cuda.call("cuCtxSetCurrent", cuda.get(c_void_p, "cuDevicePrimaryCtxRetain", self._device))
        self._start, self._stop = (cuda.get(c_void_p, "cuEventCreate", 0) for _ in range(2))
        self._usleep = ctypes.cast(ctypes.CDLL(None).usleep, c_void_p)

    def synchronize(self) -> None:
        self._cuda.call("cuCtxSynchronize")

    def hold(self, seconds: float) -> None:
        """Nothing that is queued after this starts sooner."""
        self._cuda.call("cuLaunchHostFunc", None, self._usleep, c_void_p(round(seconds * 1e6)))

    def start(self) -> None:
        self._cuda.call("cuEventRecord", self._start, None)

    def stop(self) -> float:
        """The card's seconds since `start`."""
        self._cuda.call("cuEventRecord", self._stop, None)
        self.synchronize()
        milliseconds = self._cuda.get(c_float, "cuEventElapsedTime", self._start, self._stop)
        return float(milliseconds.value) / 1000

    def flush_l2(self) -> None:
        address, size = self._filler
        self._cuda.call("cuMemsetD8Async", address, 0, size, None)
        self.synchronize()

    def is_throttled(self) -> bool:
        """A clock that is low because the card idles, or is locked, does not count."""
        if self._monitor is None:
            return False
        nvml, handle, top = self._monitor
        reasons = nvml.get(
            c_ulonglong, "nvmlDeviceGetCurrentClocksThrottleReasons", handle, last=True
        )
        if not reasons.value & _THROTTLING:
            return False
        clock = nvml.get(c_uint, "nvmlDeviceGetClockInfo", handle, _SM_CLOCK, last=True)
        return bool(clock.value < _LEAST_SHARE_OF_CLOCK * top)

    def write_graph(self, graph: int, path: str) -> None:
        self._cuda.call("cuGraphDebugDotPrint", c_void_p(graph), os.fsencode(path), 0)

    @functools.cached_property
    def _filler(self) -> tuple[c_ulonglong, c_size_t]:
        l2 = self._cuda.get(c_int, "cuDeviceGetAttribute", _L2_CACHE_SIZE, self._device)
        size = c_size_t(2 * l2.value)
        return self._cuda.get(c_ulonglong, "cuMemAlloc_v2", size), size

    @functools.cached_property
    def _monitor(self) -> tuple[_Library, c_void_p, int] | None:
        """None where the card does not tell its clocks, as some virtual ones do not."""
        bus = ctypes.create_string_buffer(32)  # NVML numbers the cards in another order.
        try:
            self._cuda.call("cuDeviceGetPCIBusId", bus, len(bus), self._device)
            nvml = _Library("libnvidia-ml.so.1")
            nvml.call("nvmlInit_v2")
            handle = nvml.get(c_void_p, "nvmlDeviceGetHandleByPciBusId_v2", bus, last=True)
            nvml.get(c_ulonglong, "nvmlDeviceGetCurrentClocksThrottleReasons", handle, last=True)
            top = nvml.get(c_uint, "nvmlDeviceGetMaxClockInfo", handle, _SM_CLOCK, last=True)
        except (OSError, RuntimeError):
            return None
        return nvml, handle, top.value


@functools.lru_cache(maxsize=None)
def card() -> Card:
    return Card()
