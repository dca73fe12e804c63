"""Where logs are kept, and the ends of other programs' output for error messages."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from asvbot.host.cache import cache_dir
from asvbot.host.credentials import redacted

TAIL_SIZE = 3000
_LOGS_KEPT = 20


def new_log(kind: str = "") -> Path:
    """Makes room for it among the latest few."""
    folder = cache_dir() / "logs"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.iterdir())[: 1 - _LOGS_KEPT]:
            old.unlink()
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}{kind}.log"


def save(output: IO[bytes], log: Path) -> None:
    output.seek(0)
    with log.open("w", encoding="utf-8") as file:
        while lines := output.readlines(1 << 20):
            file.write(redacted(b"".join(lines).decode(errors="replace")))


def tail_of(descriptor: int) -> str:
    start = max(0, os.fstat(descriptor).st_size - TAIL_SIZE)
    return redacted(os.pread(descriptor, TAIL_SIZE, start).decode(errors="replace").strip())
