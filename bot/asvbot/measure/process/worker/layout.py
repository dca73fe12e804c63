"""Gives the two processes of a pair one random memory layout, in place of one each. Linux only.

Where code and data lie moves a time by a few percent. Shared, that cancels within a pair.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import random
import sys
from collections.abc import Iterator

_QUERY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x0040000
_PROT_NONE = 0
_gaps: list[mmap.mmap] = []


def _personality(persona: int) -> int:
    """A container may refuse it. The kernel then lays out each process by itself."""
    if sys.platform != "linux":
        return -1
    return int(ctypes.CDLL(None).personality(ctypes.c_ulong(persona)))


def fix() -> bool:
    """For the next program that this thread runs, which is to `shift`. Whether that is a change."""
    persona = _personality(_QUERY)
    is_random = persona >= 0 and not persona & _ADDR_NO_RANDOMIZE
    return is_random and _personality(persona | _ADDR_NO_RANDOMIZE) >= 0


@contextlib.contextmanager
def fixed() -> Iterator[None]:
    """A worker that is started within this need not restart."""
    persona, has_changed = _personality(_QUERY), fix()
    try:
        yield
    finally:
        if has_changed:
            _personality(persona)


def as_argument(seed: int) -> str:
    """Its length moves the stack."""
    return str(seed).ljust(seed % 4096)


def shift(seed: int) -> None:
    """Moves the heap and the libraries still to be loaded. The gaps take no memory."""
    persona = _personality(_QUERY)
    if persona < 0 or not persona & _ADDR_NO_RANDOMIZE:
        return
    # A benchmark's own subprocesses would otherwise be stuck with one layout.
    _personality(persona & ~_ADDR_NO_RANDOMIZE)
    pages = random.Random(seed)
    ctypes.CDLL(None).sbrk(ctypes.c_ssize_t(mmap.PAGESIZE * pages.randrange(1 << 13)))
    with contextlib.suppress(OSError):
        size = mmap.PAGESIZE * pages.randrange(1, 1 << 16)
        _gaps.append(mmap.mmap(-1, size, mmap.MAP_PRIVATE, _PROT_NONE))
