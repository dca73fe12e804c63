"""The ends of other programs' output, for error messages."""

import os
from pathlib import Path

TAIL_SIZE = 3000


def tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_SIZE))
        return file.read(TAIL_SIZE).decode(errors="replace").strip()
