"""What our comment holds: a status line, the latest result, and our hidden memory."""

import base64
import re
from dataclasses import dataclass, field

from asvbot.github.memory import Memory

# At the very end, so that a quoted reply does not carry it.
_MARKER = re.compile(r"^(?:<!-- asvbot-memory (\S*) -->\s+)?<!-- asvbot (\w*) -->\s*\Z", re.M)
# GitHub takes 65,536 characters. Counting bytes is never more lenient.
_MOST_BYTES = 65_536
_ROOM_TO_GROW = 7000


@dataclass(frozen=True)
class Board:
    status: str = ""
    result: str = ""
    # The commit that `result` is about.
    commit: str = ""
    memory: Memory = field(default_factory=Memory)

    @classmethod
    def read(cls, body: str) -> "Board | None":
        """None for a comment without our marker."""
        marker = _MARKER.search(body)
        if marker is None:
            return None
        try:
            memory = Memory.model_validate_json(base64.b64decode(marker[1] or "e30="))
        except ValueError:  # Someone has edited it by hand.
            memory = Memory()
        *status, result = body[: marker.start()].split("\n", memory.status_lines)
        return cls("\n".join(status).strip(), result.strip(), marker[2], memory)

    @property
    def body(self) -> str:
        status = f"{self.status}\n\n" if self.status else ""
        memory = self.memory.having(status_lines=status.count("\n"))
        hidden = base64.b64encode(memory.model_dump_json(exclude_defaults=True).encode()).decode()
        memory_line = f"<!-- asvbot-memory {hidden} -->\n" if memory != Memory() else ""
        commit = re.sub("[^0-9a-f]", "", self.commit)[:64]
        return f"{status}{self.result.strip()}\n\n{memory_line}<!-- asvbot {commit} -->"

    @property
    def room_for_result(self) -> int:
        """In bytes, leaving enough for any later status line."""
        return _MOST_BYTES - _ROOM_TO_GROW - len(Board(memory=self.memory).body)
