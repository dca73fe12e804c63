"""Runs `setup` once where asv would run it before every call, and still gives each the same input.

Each call can be made in a fork. A short one, which that would time badly, may simply be repeated.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import mmap
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from . import forking, holdings, threads
from .messages import Attributes, Setups
from .source import Failed, Instrument, OpenCase, traceback_of

_MOST_LINES = 100_000
_MOST_RATIO, _NOISE_SECONDS, _FORKS_TO_COMPARE = 1.03, 4e-7, 9
_POPULATE_READ, _POPULATE_WRITE = 22, 23
_MAPPING = re.compile(rb"^(\w+)-(\w+) r([w-])[x-]p", re.MULTILINE)
_MOST_BYTES_TO_MAP, _LONGEST_REPLY = 64 << 20, 1 << 15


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
    case: OpenCase, wanted: list[Setups], packages: list[str]
) -> tuple[list[Setups], SetUpOnce]:
    """Those that will do, and the case as it is then set up, after one call or two."""
    from .fingerprints import fingerprint  # Its imports would slow the start of every process.

    files, written = holdings.open_files(), holdings.bytes_written()
    held = SetUpOnce(case, "once")

    def is_forkable() -> bool:
        is_alone = len(threads.thread_ids()) == 1 and not holdings.has_children()
        is_contained = files == holdings.open_files() and written == holdings.bytes_written()
        shares = holdings.has_accelerator() or holdings.has_shared_memory()
        return is_alone and is_contained and not shares and _populate([(id(case), 1, True)])

    is_repeatable = False
    if "once" in wanted and is_forkable():
        is_repeatable = _is_repeatable(case, lambda: fingerprint(case.inputs(), packages))
    else:
        case.call()
    return [way for way in wanted if is_forkable() and (is_repeatable or way == "fork")], held


def _is_repeatable(case: OpenCase, fingerprint: Callable[[], bytes | None]) -> bool:
    """A call changes nothing that can be seen, and a second runs the same lines as quickly."""
    fresh, before = _Forked(case).times()[0], fingerprint()
    first = _lines_of(case.call)
    if before is None or before != fingerprint():
        return False
    try:
        # Only the time shows a cached hash, say, or a page's first use. The forks are alike.
        used = _Forked(case).times()[_FORKS_TO_COMPARE // 2]
        return fresh < _MOST_RATIO * used + _NOISE_SECONDS and first == _lines_of(case.call)
    except Exception:
        return False


def _lines_of(call: Callable[[], None]) -> list[int]:
    lines: list[int] = []

    def note(frame: FrameType, _event: str, _argument: object) -> Any:
        lines.append(frame.f_lineno)
        if len(lines) > _MOST_LINES:
            sys.settrace(None)
        return note

    collects = gc.isenabled()
    gc.disable()
    sys.settrace(note)
    try:
        call()
    finally:
        sys.settrace(None)
        if collects:
            gc.enable()
    return lines


class _Forked:
    def __init__(self, case: OpenCase) -> None:
        self._case = case
        self._mappings = list(_resident())
        # A write to a pipe would count as the case's own.
        self._reply = mmap.mmap(-1, _LONGEST_REPLY)

    def times(self) -> list[float]:
        """From the shortest."""
        with self._reply:
            return sorted(self.measure(1) for _ in range(_FORKS_TO_COMPARE))

    def measure(self, calls: int) -> float:
        self._reply[:] = pickle.dumps("The process died.").ljust(_LONGEST_REPLY)
        if not (pid := forking.fork()):
            try:
                self._reply[:] = pickle.dumps(self._in_fork(calls)).ljust(_LONGEST_REPLY)
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        if isinstance(result := pickle.loads(self._reply), str):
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
            return traceback_of(error)[-_LONGEST_REPLY // 8 :]


def _resident() -> Iterator[tuple[int, int, bool]]:
    """The pages in use, and whether they can be written. A call pays for any others."""
    with open("/proc/self/maps", "rb") as maps:
        found = _MAPPING.findall(maps.read())
    for start, end, access in ((int(a, 16), int(b, 16), access) for a, b, access in found):
        if access == b"w" or end - start <= _MOST_BYTES_TO_MAP:
            pages = ctypes.create_string_buffer((end - start) // mmap.PAGESIZE)
            ctypes.CDLL(None).mincore(ctypes.c_void_p(start), ctypes.c_size_t(end - start), pages)
            for run in re.finditer(b"\x01+", pages.raw):
                yield (
                    start + run.start() * mmap.PAGESIZE,
                    len(run[0]) * mmap.PAGESIZE,
                    access == b"w",
                )


def _populate(mappings: list[tuple[int, int, bool]]) -> bool:
    """Or the call would pay for each page that it first touches. It needs Linux 5.14."""
    madvise = ctypes.CDLL(None).madvise
    statuses = [
        madvise(
            ctypes.c_void_p(start - start % mmap.PAGESIZE),
            ctypes.c_size_t(size),
            _POPULATE_WRITE if is_written else _POPULATE_READ,
        )
        for start, size, is_written in mappings
    ]
    return not any(statuses)
