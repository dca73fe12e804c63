"""The log of a run: what each case did. The latest few are kept in the cache."""

import time
from contextlib import suppress

from asvbot.host.credentials import redacted
from asvbot.host.logs import new_log
from asvbot.report.escaping import printable


class Log:
    """One that cannot be written costs only itself."""

    def __init__(self) -> None:
        self.path, self._started = new_log(), time.monotonic()

    def write(self, text: str) -> str:
        """Gives the entry. Its further lines are marked, so that none can pass for a command."""
        body = printable(redacted(text)).replace("\n", "\n         | ")
        entry = f"{time.monotonic() - self._started:8.2f} {body}"
        with suppress(OSError), self.path.open("a", encoding="utf-8") as file:
            file.write(f"{entry}\n")
        return entry
