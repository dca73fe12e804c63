"""Where logs are kept, and the ends of other programs' output for error messages."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from asvbot.host.cache import cache_dir
from asvbot.host.credentials import redacted

_TAIL_SIZE, _READ_SIZE = 3000, 1 << 16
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
    start = max(0, os.fstat(descriptor).st_size - _READ_SIZE)
    text = os.pread(descriptor, _READ_SIZE, start).decode(errors="replace").strip()
    return last_lines(redacted(text))


def last_lines(text: str, most: int = _TAIL_SIZE) -> str:
    """Whole lines, of about `most` characters in all. A longer last line loses its end."""
    if len(text) <= most:
        return text
    text = text.rstrip()
    if kept := f"\n{text}"[-most - 1 :].partition("\n")[2]:
        return kept if kept == text else f"…\n{kept}"
    before, _, last = text.rpartition("\n")
    return "…\n" * bool(before) + last[:most] + "…"
