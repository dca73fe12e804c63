"""Notes which Python functions are entered, in every thread, at little cost to them."""

from __future__ import annotations

import _thread
import sys
import threading
from types import CodeType, FrameType
from typing import Any

# From Python 3.12. Debuggers, coverage and profilers have the lower numbers.
_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL = 4
_START_THREAD = _thread.start_new_thread
_NOT_A_FUNCTION = ("<module>", "<generic parameters", "__annotate__")


class Entries:
    """Before Python 3.12 it is cProfile's hook, which is written in C."""

    def __init__(self) -> None:
        self._seen: list[CodeType] = []
        self._main: Any = None
        self._of_threads: list[Any] = []
        if _MONITORING:
            _MONITORING.use_tool_id(_TOOL, "asvbot")
            _MONITORING.register_callback(_TOOL, _MONITORING.events.PY_START, self._on_start)
            _MONITORING.set_events(_TOOL, _MONITORING.events.PY_START)
        else:
            self._main = _start_profiler()
            threading.setprofile(self._on_new_thread)
            vars(_thread)["start_new_thread"] = self._start_thread

    @property
    def can_be_replaced(self) -> bool:
        return not _MONITORING

    def take(self) -> list[tuple[str, int]]:
        """The file and first line of each, since this was last called."""
        if _MONITORING:
            _MONITORING.restart_events()
        else:
            self._main.disable()
            earlier, self._main = self._main, _start_profiler()
            self._read(earlier)
        seen, self._seen = self._seen, []
        return _places(seen)

    def stop(self) -> list[tuple[str, int]]:
        """Gives the rest, and all those of other threads."""
        if _MONITORING:
            _MONITORING.set_events(_TOOL, 0)
            _MONITORING.free_tool_id(_TOOL)
        else:
            threading.setprofile(None)
            vars(_thread)["start_new_thread"] = _START_THREAD
            for profiler in (self._main, *self._of_threads):
                profiler.disable()  # Only then are the functions that still run counted.
                self._read(profiler)
        return _places(self._seen)

    def _on_start(self, code: CodeType, _offset: int) -> object:
        self._seen.append(code)
        return _MONITORING.DISABLE

    def _on_new_thread(self, frame: FrameType, _event: str, _argument: object) -> None:
        self._seen.append(frame.f_code)
        self._of_threads.append(_start_profiler())

    def _start_thread(self, function: Any, *arguments: Any) -> int:
        """For one that `threading` knows nothing of."""

        def run(*args: Any, **kwargs: Any) -> None:
            self._of_threads.append(_start_profiler())
            function(*args, **kwargs)

        return _START_THREAD(run, *arguments)

    def _read(self, profiler: Any) -> None:
        self._seen += (each.code for each in profiler.getstats())


def _start_profiler() -> Any:
    import _lsprof

    profiler = _lsprof.Profiler()
    profiler.enable(subcalls=False, builtins=False)
    return profiler


def _places(codes: list[CodeType]) -> list[tuple[str, int]]:
    functions = (each for each in codes if not each.co_name.startswith(_NOT_A_FUNCTION))
    return [(each.co_filename, each.co_firstlineno) for each in functions]
