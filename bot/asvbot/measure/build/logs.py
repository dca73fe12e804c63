"""The ends of other programs' output, for error messages."""

import os
from pathlib import Path

TAIL_SIZE = 3000


def tail(log: Path) -> str:
    with log.open("rb") as file:
        return tail_of(file.fileno())


def tail_of(descriptor: int) -> str:
    start = max(0, os.fstat(descriptor).st_size - TAIL_SIZE)
    return os.pread(descriptor, TAIL_SIZE, start).decode(errors="replace").strip()
