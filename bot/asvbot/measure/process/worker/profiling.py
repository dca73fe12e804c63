"""Where a case's time goes: cProfile for functions, and oneDNN's own clock for its kernels."""

from __future__ import annotations

import cProfile
import os
import time
from collections import Counter
from typing import Any

from . import kernel_logs
from .messages import Function
from .source import OpenCase
from .tracing import module_path


class Profiler:
    def __init__(self, case: OpenCase) -> None:
        self._case = case
        self._profiler = cProfile.Profile()
        self._kernels: Counter[str] = Counter()
        self._calls = 0

    def run(self, seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        with kernel_logs.recording(self._kernels, timed=True):
            while time.monotonic() < ends_at:
                with self._case.set_up(), self._profiler:
                    self._case.call()
                self._calls += 1

    def result(self) -> list[Function]:
        """Each function and kernel."""
        calls = max(1, self._calls)
        functions = [
            Function(
                _name(entry.code),
                entry.inlinetime / calls,
                entry.totaltime / calls,
                tuple((_name(sub.code), sub.totaltime / calls) for sub in entry.calls or ()),
            )
            for entry in self._profiler.getstats()
            if not _is_ours(entry.code)
        ]
        kernels = self._kernels.items()
        return functions + [Function(("", name), ns / 1e9 / calls, 0) for name, ns in kernels]


def _is_ours(code: Any) -> bool:
    if isinstance(code, str):
        return "_lsprof" in code
    return bool(code.co_filename.startswith((cProfile.__file__, os.path.dirname(__file__))))


def _name(code: Any) -> tuple[str, str]:
    if isinstance(code, str):
        return "", code
    return module_path(code.co_filename), getattr(code, "co_qualname", code.co_name)
