"""What our comment holds: a status line, the latest result, and a hidden memory of the runs.

The Action has no database, so both ways of running keep what they know of a pull request here.
"""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from asvbot.model import Frozen

# At the very end, so that a quoted reply does not carry it.
_MARKER = re.compile(r"^(?:<!-- asvbot-memory (\S*) -->\s+)?<!-- asvbot (\w*) -->\s*\Z", re.M)
# GitHub takes 65,536 characters. Counting bytes is never more lenient.
_MOST_BYTES = 65_536
_ROOM_TO_GROW = 4000


class Run(Frozen):
    id: str
    commit: str
    phase: Literal["open", "done", "cancelled"] = "open"
    is_partial: bool = False
    check: int | None = None


class Memory(Frozen):
    run: Run | None = None
    # The events that have had their effect, and the time of the last order that a person gave.
    handled: tuple[str, ...] = ()
    ordered_at: float = 0.0
    # The head that we last saw, and since when.
    seen: str = ""
    seen_at: float = 0.0
    last_seconds: float = 0.0

    # Of the latest result that covered the whole pull request.
    is_worse: bool = False
    # What `accept` would cover, and the size up to which it would hold.
    slowdowns: Mapping[str, float] = {}
    # The outcome with those accepted, and the commit that it is for.
    outcome_if_accepted: str = ""
    result_commit: str = ""
    accepted: Mapping[str, float] = {}
    accepted_by: str = ""
    accepted_for: str = ""

    status_lines: int = 0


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
        memory = self.memory.model_copy(update={"status_lines": status.count("\n")})
        hidden = base64.b64encode(memory.model_dump_json(exclude_defaults=True).encode()).decode()
        memory_line = f"<!-- asvbot-memory {hidden} -->\n" if memory != Memory() else ""
        commit = re.sub("[^0-9a-f]", "", self.commit)[:64]
        return f"{status}{self.result.strip()}\n\n{memory_line}<!-- asvbot {commit} -->"

    def remembering(self, **changes: object) -> "Board":
        return Board(self.status, self.result, self.commit, self.memory.model_copy(update=changes))

    @property
    def room_for_result(self) -> int:
        """In bytes, leaving enough for any later status line, and for an `accept`."""
        at_most = self.remembering(accepted={**self.memory.accepted, **self.memory.slowdowns})
        return _MOST_BYTES - _ROOM_TO_GROW - len(Board(memory=at_most.memory).body)
