"""Tells which functions of a native library run, by a breakpoint at the start of each.

A breakpoint removes itself when it is hit. The handler is machine code, since a Python one would
wait for the GIL in a library's threads. x86-64 Linux only.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import signal
import struct
import sys

from . import holdings

_BREAKPOINT = 0xCC
_SA_SIGINFO = 4
_EVERY_ACCESS = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
# A row of the handler's table: a library's first and last address, and how far off its copy is.
_ROW = struct.Struct("<QQq")
_TABLE_AT, _SIZE = 64, 1 << 16
_HANDLER = bytes.fromhex(
    "48ff8aa8000000"  # dec qword [rdx+168]  The interrupted thread goes back by one byte.
    "488b82a8000000"  # mov rax, [rdx+168]
    "488d0d13000000"  # lea rcx, [the row before the table]
    "4883c118"  # next: add rcx, 24
    "483b01"  # cmp rax, [rcx]
    "72f7"  # jb next
    "483b4108"  # cmp rax, [rcx+8]
    "77f1"  # ja next
    "488b4910"  # mov rcx, [rcx+16]
    "8a0c08"  # mov cl, [rax+rcx]
    "8808"  # mov [rax], cl
    "c3"  # ret
)


class Breakpoints:
    def __init__(self, functions: dict[str, list[int]]) -> None:
        """For each library's real path, its functions' addresses in order."""
        self._waiting = {file: starts for file, starts in functions.items() if starts}
        self._armed: dict[str, tuple[int, list[int], object]] = {}
        self._memory: mmap.mmap | None = None

    def load(self, file: str) -> None:
        """Before Python does, and so before any of it is called. It may bring others with it."""
        waiting, self._waiting = self._waiting, {}
        if not waiting:
            return
        with contextlib.suppress(OSError):  # Python will say why, and nothing is then known of it.
            before = holdings.mapped_libraries()
            ctypes.CDLL(file, sys.getdlopenflags())
            for path, origin in holdings.mapped_libraries().items():
                if path in waiting and path not in before:
                    self._arm(path, origin, waiting.pop(path))
        self._waiting = waiting

    def passed_in(self, file: str) -> list[int] | None:
        """None if it has no breakpoints."""
        if file not in self._armed:
            return None
        origin, starts, _ = self._armed[file]
        code = ctypes.string_at(origin + starts[0], starts[-1] - starts[0] + 1)
        return [at for at in starts if code[at - starts[0]] != _BREAKPOINT]

    def _arm(self, file: str, origin: int, starts: list[int]) -> None:
        first, last = origin + starts[0], origin + starts[-1]
        page, libc = first - first % mmap.PAGESIZE, ctypes.CDLL(None)
        if libc.mprotect(ctypes.c_void_p(page), ctypes.c_size_t(last + 1 - page), _EVERY_ACCESS):
            return
        copy = ctypes.create_string_buffer(ctypes.string_at(first, last + 1 - first))
        row = _TABLE_AT + _ROW.size * len(self._armed)
        _ROW.pack_into(self._handler(), row, first, last, ctypes.addressof(copy) - first)
        code = (ctypes.c_ubyte * (last + 1 - first)).from_address(first)
        for at in starts:
            code[at - starts[0]] = _BREAKPOINT
        self._armed[file] = origin, starts, copy

    def _handler(self) -> mmap.mmap:
        if self._memory is None:
            self._memory = mmap.mmap(-1, _SIZE, mmap.MAP_PRIVATE, _EVERY_ACCESS)
            self._memory.write(_HANDLER)
            address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
            action = struct.pack("<Q128xi12x", address, _SA_SIGINFO)
            ctypes.CDLL(None).sigaction(signal.SIGTRAP, action, None)
        return self._memory
