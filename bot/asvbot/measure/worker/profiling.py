"""Where a case's time goes: cProfile for functions, and oneDNN's own clock for its kernels."""

from __future__ import annotations

import cProfile
import time
from collections import Counter
from typing import Any

from . import kernel_logs
from .running import RunningCase
from .tracing import module_path


class Profile:
    def __init__(self, case: RunningCase) -> None:
        self._case = case
        self._profiler = cProfile.Profile()
        self._kernels: Counter[str] = Counter()
        self._calls = 0

    def run(self, seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        with kernel_logs.recording(self._kernels, timed=True):
            while time.monotonic() < ends_at:
                self._case.call_within(self._profiler)
                self._calls += 1

    def result(self) -> list[dict[str, Any]]:
        """Each function and kernel, with its seconds in one call of the case."""
        calls = max(1, self._calls)
        functions = [
            {
                "name": _name(entry.code),
                "own": entry.inlinetime / calls,
                "total": entry.totaltime / calls,
                "callees": [(_name(sub.code), sub.totaltime / calls) for sub in entry.calls or ()],
            }
            for entry in self._profiler.getstats()
            if _name(entry.code)[0] != "cProfile.py" and "_lsprof" not in _name(entry.code)[1]
        ]
        return functions + [
            {"name": ("", name), "own": nanoseconds / 1e9 / calls, "total": 0, "callees": []}
            for name, nanoseconds in self._kernels.items()
        ]


def _name(code: Any) -> tuple[str, str]:
    if isinstance(code, str):
        return "", code
    return module_path(code.co_filename), getattr(code, "co_qualname", code.co_name)
