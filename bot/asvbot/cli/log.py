"""The log of a run: what each case did. The latest few are kept in the cache."""

import os
import time
from contextlib import suppress

from asvbot.measure.build.cache import cache_dir
from asvbot.report.escaping import printable

_LOGS_KEPT = 20


class Log:
    """One that cannot be written costs only itself."""

    def __init__(self) -> None:
        folder = cache_dir() / "logs"
        self.path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
        self._started = time.monotonic()
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for old in sorted(folder.iterdir())[: 1 - _LOGS_KEPT]:
                old.unlink()

    def write(self, text: str) -> str:
        """Gives the entry. Its further lines are marked, so that none can pass for a command."""
        body = printable(text).replace("\n", "\n         | ")
        entry = f"{time.monotonic() - self._started:8.2f} {body}"
        with suppress(OSError), self.path.open("a", encoding="utf-8") as file:
            file.write(f"{entry}\n")
        return entry
