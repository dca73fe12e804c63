"""Keeps each pair as it is measured, so that an interrupted run can go on where it stopped."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from asvbot.host.cache import cache_dir
from asvbot.measure.schedule.evidence import Evidence
from asvbot.model import CaseId, Frozen, Pair

# Past this, the machine may no longer be what it was.
_MOST_AGE = 24 * 3600


class _Entry(Frozen):
    case: CaseId
    # None after a fault: that case starts again.
    pair: Pair | None
    # The case's pairs before this one, of which there are none once it has started over.
    position: int = 0


@dataclass(frozen=True)
class Journal:
    # None while the same run is under way elsewhere, and the journal is that one's.
    path: Path | None

    def restore(self, states: Sequence[Evidence]) -> int:
        """Gives the cases the pairs of an unfinished run, and says how many those are."""
        by_id = {state.candidate.case.id: state for state in states}
        with suppress(FileNotFoundError), open(self.path or os.devnull, "rb") as file:
            for line in file:
                with suppress(ValidationError):  # A line that a kill cut short.
                    entry = _Entry.model_validate_json(line)
                    if state := by_id.get(entry.case):
                        earlier = state.pairs[: entry.position]
                        state.pairs = [*earlier, entry.pair] if entry.pair else []
        return sum(len(state.pairs) for state in states)

    def note(self, state: Evidence) -> None:
        """After each visit."""
        pair = state.pairs[-1] if state.pairs and not state.failures else None
        entry = _Entry(case=state.candidate.case.id, pair=pair, position=len(state.pairs) - 1)
        if self.path:
            with suppress(OSError), self.path.open("ab") as file:  # A full disk costs only this.
                file.write(b"\n" + entry.model_dump_json().encode())

    def discard(self) -> None:
        """Once the run is finished."""
        if self.path:
            self.path.unlink(missing_ok=True)


@contextmanager
def open_journal(run: object) -> Iterator[Journal]:
    folder = cache_dir() / "unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > _MOST_AGE:
                old.unlink()
    path = folder / hashlib.sha256(repr(run).encode()).hexdigest()[:32]
    lock = FileLock(path.with_suffix(".lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        yield Journal(None)
        return
    try:
        yield Journal(path)
    finally:
        lock.release()
