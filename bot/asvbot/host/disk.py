"""A full disk makes programs fail in many ways, of which few say so."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from asvbot.errors import AsvbotError

FULL = "The disk is full."
_SIGNS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
_LEAST_FREE = 1 << 20


def says_full(text: str) -> bool:
    return any(sign in text for sign in _SIGNS)


def is_full(path: Path) -> bool:
    with suppress(OSError):
        there = next(each for each in (path, *path.parents) if each.exists())
        return shutil.disk_usage(there).free < _LEAST_FREE
    return False


@contextmanager
def watching(*places: Path) -> Iterator[None]:
    """Puts an error down to a full disk, if one of those places is on one."""
    try:
        yield
    except Exception as error:
        for place in filter(is_full, places):
            said = f"The disk that holds {place} is full. Free some space, and run this again."
            raise AsvbotError(f"{said}\n{error}") from error
        raise


def explained(error: BaseException) -> str:
    text = str(error)
    return f"{FULL} {text}" if says_full(text) and not text.startswith("The disk ") else text
