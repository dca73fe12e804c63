"""Runs `setup` once where asv would run it before every call, and still gives each the same input.

A call that leaves its input as it found it can simply be repeated. Any other is made in a fork.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from . import forking, holdings, threads
from .clocks import Real
from .messages import Attributes, Setups
from .source import Failed, Instrument, OpenCase, traceback_of

_MOST_LINES = 100_000
# A first call may take so many times as long as the second, and so much more for its cold caches.
_MOST_RATIO, _COLD_SECONDS = 1.3, 1e-4
_POPULATE_READ, _POPULATE_WRITE = 22, 23
_MAPPING = re.compile(rb"^(\w+)-(\w+) r([w-])[x-]p.*?^Rss: +(\d+)", re.MULTILINE | re.DOTALL)


class SetUpOnce:
    """An `OpenCase` that stays set up until it is closed."""

    def __init__(self, case: OpenCase, setups: Setups) -> None:
        self._case, self.setups, self._held = case, setups, contextlib.ExitStack()
        self._held.enter_context(case.set_up())
        self.sets_up_each_call = setups == "fork"
        self._forked = _Forked(case) if setups == "fork" else None

    @property
    def instrument(self) -> Instrument:
        return self._forked or self._case.instrument

    @property
    def is_on_wall_clock(self) -> bool:
        # A fork's waits are not in this process's account.
        return self._case.is_on_wall_clock and not self._forked

    @contextlib.contextmanager
    def set_up(self) -> Iterator[None]:
        yield

    def attributes(self) -> Attributes:
        return self._case.attributes()

    def call(self) -> None:
        self.instrument.measure(1) if self._forked else self._case.call()

    def inputs(self) -> list[object]:
        return self._case.inputs()

    def own_account(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        with self._held:
            if self._forked:  # `teardown` may count on a call.
                self._case.call()


def try_setups(
    case: OpenCase, may_fork: bool, packages: list[str]
) -> tuple[list[Setups], SetUpOnce]:
    """With the case as it is then set up, after one call or two."""
    from .fingerprints import fingerprint  # Its imports would slow the start of every process.

    files, written = holdings.open_files(), holdings.bytes_written()
    held = SetUpOnce(case, "once")
    found: list[Setups] = []
    if _is_repeatable(case, lambda: fingerprint(case.inputs(), packages)):
        found.append("once")
    is_forkable = may_fork and len(threads.thread_ids()) == 1 and not holdings.has_shared_memory()
    if is_forkable and _populate([(id(case), 1, True)]):
        found.append("fork")
    is_contained = files == holdings.open_files() and written == holdings.bytes_written()
    is_alone = not (holdings.has_children() or holdings.has_accelerator())
    return found if is_contained and is_alone else [], held


def _is_repeatable(case: OpenCase, fingerprint: Callable[[], Any]) -> bool:
    """A call changes nothing that can be seen, and a second runs the same lines as quickly."""
    _lines_of(lambda: None)  # The first trace is slower.
    before = fingerprint()
    first, first_seconds = _lines_of(case.call)
    if before is None or before != fingerprint():
        return False
    try:
        second, seconds = _lines_of(case.call)
    except Exception:
        return False
    # Native code may keep what it has worked out, where only the time shows that.
    allowance = 0 if before.is_opaque else _COLD_SECONDS
    return first == second and first_seconds < _MOST_RATIO * seconds + allowance


def _lines_of(call: Callable[[], None]) -> tuple[list[int], float]:
    lines: list[int] = []

    def note(frame: FrameType, _event: str, _argument: object) -> Any:
        lines.append(frame.f_lineno)
        if len(lines) > _MOST_LINES:
            sys.settrace(None)
        return note

    collects, started = gc.isenabled(), Real.thread_time()
    gc.disable()
    sys.settrace(note)
    try:
        call()
    finally:
        sys.settrace(None)
        if collects:
            gc.enable()
    return lines, Real.thread_time() - started


class _Forked:
    def __init__(self, case: OpenCase) -> None:
        self._case = case
        with open("/proc/self/smaps", "rb") as maps:
            found = [
                (int(m[1], 16), int(m[2], 16), m[3], int(m[4]))
                for m in _MAPPING.finditer(maps.read())
            ]
        # Those that are in use. To fill the others would only take memory.
        self._mappings = [
            (start, end - start, access == b"w")
            for start, end, access, kilobytes in found
            if 1024 * kilobytes > (end - start) / 8
        ]

    def measure(self, calls: int) -> float:
        reading, writing = os.pipe()
        if not (pid := forking.fork()):
            try:
                os.write(writing, pickle.dumps(self._in_fork(calls)))
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as pipe:
            reply = pipe.read()
        os.waitpid(pid, 0)
        result = pickle.loads(reply) if reply else "The process died."
        if isinstance(result, str):
            raise Failed(result)
        return float(result)

    def _in_fork(self, calls: int) -> float | str:
        try:
            _populate(self._mappings)
            with threads.Clocks() as clocks:
                waited = clocks.read().waiting
                seconds = self._case.instrument.measure(calls)
                waited = clocks.read().waiting - waited
            return seconds - waited if self._case.is_on_wall_clock and waited < seconds else seconds
        except BaseException as error:
            return traceback_of(error)


def _populate(mappings: list[tuple[int, int, bool]]) -> bool:
    """Or the call would pay for each page that it first touches. It needs Linux 5.14."""
    madvise = ctypes.CDLL(None).madvise
    statuses = [
        madvise(
            ctypes.c_void_p(start - start % os.sysconf("SC_PAGE_SIZE")),
            ctypes.c_size_t(size),
            _POPULATE_WRITE if is_written else _POPULATE_READ,
        )
        for start, size, is_written in mappings
    ]
    return not any(statuses)
