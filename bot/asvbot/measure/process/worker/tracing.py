"""Notes all that this process runs, reads and loads, and passes that on to its forks."""

from __future__ import annotations

import contextlib
import inspect
import os
import resource
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, DefaultDict, Set

from . import holdings
from .breakpoints import Breakpoints
from .file_keys import FileKeys
from .name_reads import NameReads

Lines = DefaultDict[str, Set[int]]

_STARTS_PROCESS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty")
_NOT_A_FUNCTION = ("<module>", "<generic parameters", "__annotate__")
# From Python 3.12. Debuggers, coverage and profilers have the lower numbers.
_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL = 4


class Tracer:
    def __init__(
        self,
        roots: dict[str, str],
        own: list[str],
        follows_calls: bool,
        functions: dict[str, list[int]],
    ) -> None:
        self._keys = FileKeys(roots, own)
        self._reads, self._breakpoints = NameReads(self._keys), Breakpoints(functions)
        self._follows_calls = follows_calls
        self._outside_calls: Lines = defaultdict(set)
        self._within_calls: Lines = defaultdict(set)
        self._inspected: Lines = defaultdict(set)
        self._entered = self._outside_calls
        self._modules: set[str] = set()
        # What has been imported by now, by a .pth file say, has run unseen.
        self._opened = {self._keys.of(file) for file in holdings.module_files()}
        self._unfollowed = ""
        self._is_timed = self._has_librarys_child = False
        self._handlers: dict[str, Callable[[FrameType, Any], None]] = {
            "exec": self._on_exec,
            "open": self._on_open,
            "sqlite3.connect": self._on_open,
            "import": lambda _, arguments: self._on_load(arguments[1]),
            "ctypes.dlopen": lambda _, arguments: self._on_load(arguments[0]),
            **dict.fromkeys(_STARTS_PROCESS, self._on_child),
        }
        if follows_calls:
            self._follow_calls()
        sys.addaudithook(self._on_event)

    @contextlib.contextmanager
    def in_call(self, is_timed: bool) -> Iterator[None]:
        """`is_timed` if such a call would count in the case's time, as a first one does not."""
        self._entered, self._is_timed = self._within_calls, is_timed
        if self._follows_calls and _MONITORING:
            _MONITORING.restart_events()
        try:
            yield
        finally:
            self._entered, self._is_timed = self._outside_calls, False

    def stop(self) -> dict[str, Any]:
        """Gives the fields of `plan.Trace`."""
        self._handlers = {}
        if self._follows_calls:
            self._stop_following_calls()
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
        if holdings.has_children() or (reaped and not self._has_librarys_child):
            self._unfollowed = "it starts a process"
        if sys.platform != "linux":
            self._unfollowed = "only Linux tells which libraries it loads"
        files = {self._keys.of(file): file for file in holdings.mapped_libraries()}
        ran = {key: self._breakpoints.passed_in(file) for key, file in files.items()}
        return {
            **self._reads.stop(),
            "entered": self._own(self._outside_calls, self._within_calls),
            "called": self._own(self._within_calls),
            "inspected": self._own(self._inspected),
            "modules": list(self._modules - {""}),
            "opened": [key for key in self._opened if self._keys.may_differ(key)],
            "libraries": {key: each for key, each in ran.items() if self._keys.may_differ(key)},
            "unfollowed": self._unfollowed,
        }

    def _follow_calls(self) -> None:
        def on_start(code: CodeType, _offset: int) -> object:
            if not code.co_name.startswith(_NOT_A_FUNCTION):
                self._entered[code.co_filename].add(code.co_firstlineno)
            return _MONITORING.DISABLE

        def on_call(frame: FrameType, _event: str, _argument: object) -> None:
            code = frame.f_code
            if code.co_name != "<module>":
                self._entered[code.co_filename].add(code.co_firstlineno)

        if _MONITORING:
            _MONITORING.use_tool_id(_TOOL, "asvbot")
            _MONITORING.register_callback(_TOOL, _MONITORING.events.PY_START, on_start)
            _MONITORING.set_events(_TOOL, _MONITORING.events.PY_START)
        else:
            self._on_call = on_call
            threading.settrace(on_call)
            sys.settrace(on_call)
            self._handlers["sys.settrace"] = self._on_other_tracer

    def _stop_following_calls(self) -> None:
        if _MONITORING:
            _MONITORING.set_events(_TOOL, 0)
            _MONITORING.free_tool_id(_TOOL)
        elif sys.gettrace() is self._on_call:
            sys.settrace(None)
            threading.settrace(None)
        else:  # A RecursionError takes it off too.
            self._unfollowed = "it turns tracing off"

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "object.__getattr__":
            if arguments[1] == "__code__" and self._handlers:
                self._on_inspection(sys._getframe(1), arguments[0])
        elif event in self._handlers:
            with contextlib.suppress(ValueError):  # A thread of native code has no frame.
                self._handlers[event](sys._getframe(1), arguments)

    def _on_exec(self, _frame: FrameType, arguments: Any) -> None:
        file = getattr(arguments[0], "co_filename", "<")
        if not file.startswith("<"):
            key = self._keys.of(file)
            # Where importing is what is timed, any edit may count.
            (self._opened if self._is_timed else self._modules).add(key)
            if self._follows_calls and self._keys.is_own(key):
                self._reads.watch(file)

    def _on_open(self, frame: FrameType, arguments: Any) -> None:
        caller = frame.f_back if frame.f_code.co_name == "get_data" else None
        if not (isinstance(arguments[0], int) or (caller and caller.f_code.co_name == "get_code")):
            with contextlib.suppress(OSError, TypeError):
                self._opened.add(self._keys.of(os.path.abspath(os.fsdecode(arguments[0]))))

    def _on_load(self, file: object) -> None:
        if isinstance(file, str) and os.sep in file and self._keys.is_own(self._keys.of(file)):
            self._breakpoints.load(file)

    def _on_inspection(self, frame: FrameType, function: object) -> None:
        if inspect.isfunction(function) and self._keys.is_a_librarys(frame.f_code.co_filename):
            handlers, self._handlers = self._handlers, {}
            self._inspected[function.__code__.co_filename].add(function.__code__.co_firstlineno)
            self._handlers = handlers

    def _on_child(self, frame: FrameType | None, _arguments: Any) -> None:
        """A library may ask another program something as it is imported."""
        if frame and self._keys.is_the_workers(frame.f_code.co_filename):
            return
        while frame and not self._keys.is_own(self._keys.of(frame.f_code.co_filename)):
            if frame.f_code.co_name == "<module>" and frame.f_back:
                self._has_librarys_child = True
                return
            frame = frame.f_back
        self._unfollowed = "it starts a process"

    def _on_other_tracer(self, frame: FrameType, _arguments: Any) -> None:
        if frame.f_globals is not vars(threading):
            self._unfollowed = "it sets a tracer of its own"

    def _own(self, *every: Lines) -> dict[str, list[int]]:
        found: Lines = defaultdict(set)
        for file, lines in (item for each in every for item in list(each.items())):
            if self._keys.is_own(key := self._keys.of(file)):
                found[key] |= lines
        return {key: sorted(lines) for key, lines in found.items()}
