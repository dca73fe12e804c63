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
from types import FrameType
from typing import Any, Set, Tuple

from . import holdings
from .breakpoints import Breakpoints
from .file_keys import FileKeys
from .function_entries import Entries
from .name_reads import NameReads

# Functions, by their file and first line.
Places = Set[Tuple[str, int]]

_AT_START = ("<module>", "pytest_addoption", "pytest_configure", "pytest_sessionstart")
_STARTS_PROCESS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty")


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
        self._outside_calls: Places = set()
        self._within_calls: Places = set()
        self._inspected: Places = set()
        self._modules: dict[str, None] = {}
        # What has been imported by now, by a .pth file say, has run unseen.
        self._opened = {self._keys.of(file) for file in holdings.module_files()}
        self._unfollowed = ""
        self._is_timed = False
        # The process in which a library has started another.
        self._librarys_parent = 0
        self._handlers: dict[str, Callable[[FrameType, Any], None]] = {
            "exec": self._on_exec,
            "open": self._on_open,
            **dict.fromkeys(("sqlite3.connect", "os.listdir", "os.scandir"), self._on_open),
            "import": lambda _, arguments: self._on_load(arguments[1]),
            "ctypes.dlopen": lambda _, arguments: self._on_load(arguments[0]),
            **dict.fromkeys(_STARTS_PROCESS, self._on_child),
        }
        self._entries = Entries() if follows_calls else None
        if self._entries and self._entries.can_be_replaced:
            self._handlers["sys.setprofile"] = self._on_profiler
        sys.addaudithook(self._on_event)

    @contextlib.contextmanager
    def in_call(self, is_timed: bool) -> Iterator[None]:
        """`is_timed` if such a call would count in the case's time, as a first one does not."""
        self.catch_up()
        self._is_timed = is_timed
        try:
            yield
        finally:
            self._is_timed = False
            self._within_calls.update(self._entries.take() if self._entries else ())

    def catch_up(self) -> None:
        """Before a fork too, or each would go through the imports' functions again."""
        self._outside_calls.update(self._entries.take() if self._entries else ())

    def stop(self) -> dict[str, Any]:
        """Gives the fields of `plan.Trace`."""
        self._handlers = {}
        self.catch_up()
        self._within_calls.update(self._entries.stop() if self._entries else ())
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
        if holdings.has_children() or (reaped and self._librarys_parent != os.getpid()):
            self._unfollowed = "it starts a process"
        if sys.platform != "linux":
            self._unfollowed = "only Linux tells which libraries it loads"
        files = {self._keys.of(file): file for file in holdings.mapped_libraries()}
        ran = {key: self._breakpoints.passed_in(file) for key, file in files.items()}
        return {
            **self._reads.stop(),
            "entered": self._own(self._outside_calls | self._within_calls),
            "called": self._own(self._within_calls),
            "inspected": self._own(self._inspected),
            "modules": list(filter(None, self._modules)),
            "opened": [key for key in self._opened if self._keys.may_differ(key)],
            "libraries": {key: each for key, each in ran.items() if key},
            "unfollowed": self._unfollowed,
        }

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
            if self._is_timed:
                self._opened.add(key)
            self._modules[key] = None
            if self._entries and self._keys.is_own(key):
                self._reads.watch(file)

    def _on_open(self, frame: FrameType, arguments: Any) -> None:
        caller = frame.f_back if frame.f_code.co_name == "get_data" else frame
        is_an_imports = caller and caller.f_code.co_name in ("get_code", "_fill_cache")
        if not (isinstance(arguments[0], int) or is_an_imports):
            with contextlib.suppress(OSError, TypeError):
                self._opened.add(self._keys.of(os.path.abspath(os.fsdecode(arguments[0]))))

    def _on_load(self, file: object) -> None:
        if isinstance(file, str) and os.sep in file and self._keys.is_own(self._keys.of(file)):
            self._breakpoints.load(file)

    def _on_inspection(self, frame: FrameType, function: object) -> None:
        if inspect.isfunction(function) and self._keys.is_a_librarys(frame.f_code.co_filename):
            handlers, self._handlers = self._handlers, {}
            self._inspected.add((function.__code__.co_filename, function.__code__.co_firstlineno))
            self._handlers = handlers

    def _on_child(self, frame: FrameType | None, _arguments: Any) -> None:
        """A library may ask another program something as it is imported, or pytest starts."""
        if frame and self._keys.is_the_workers(frame.f_code.co_filename):
            return
        while frame and not self._keys.is_own(self._keys.of(frame.f_code.co_filename)):
            if frame.f_code.co_name in _AT_START and frame.f_back:
                self._librarys_parent = os.getpid()
                return
            frame = frame.f_back
        self._unfollowed = "it starts a process"

    def _on_profiler(self, frame: FrameType, _arguments: Any) -> None:
        is_ours = self._keys.is_the_workers(frame.f_code.co_filename)
        if not (is_ours or frame.f_globals is vars(threading)):
            self._unfollowed = "it sets a profiler of its own"

    def _own(self, places: Places) -> dict[str, list[int]]:
        found = defaultdict(list)
        for file, line in places:
            if self._keys.is_own(key := self._keys.of(file)):
                found[key].append(line)
        return found
