"""Keeps each pair as it is measured, so that an interrupted run can go on where it stopped."""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from asvbot.measure.build.cache import cache_dir
from asvbot.measure.trial import Trial
from asvbot.model import Frozen, Pair, Side

# Past this, the machine may no longer be what it was.
_MOST_AGE = 24 * 3600


class _Entry(Frozen):
    environment: str
    label: str
    # None after a fault: that case starts again.
    pair: Pair | None
    threads_left: dict[Side, int]


@contextmanager
def journal(run: object, trials: Sequence[Trial]) -> Iterator[Callable[[Trial], None]]:
    """Gives the trials the pairs of an unfinished `run`. Yields what to call after each visit."""
    folder = cache_dir() / "unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > _MOST_AGE:
                old.unlink()
    path = folder / hashlib.sha256(repr(run).encode()).hexdigest()[:32]
    lock, one_lane = FileLock(path.with_suffix(".lock"), timeout=0), threading.Lock()
    try:
        lock.acquire()
    except Timeout:  # The same run is under way, and the journal is its own.
        yield lambda trial: None
        return
    try:
        _restore(path, trials)
        with path.open("ab", buffering=0) as file:

            def note(trial: Trial) -> None:
                case = trial.candidate.case
                entry = _Entry(
                    environment=case.environment,
                    label=case.label,
                    pair=trial.pairs[-1] if trial.pairs and not trial.faults else None,
                    threads_left=trial.threads_left,
                )
                with one_lane, suppress(OSError):  # A full disk costs only the journal.
                    file.write(b"\n" + entry.model_dump_json().encode())

            yield note
        path.unlink(missing_ok=True)
    finally:
        lock.release()


def _restore(path: Path, trials: Sequence[Trial]) -> None:
    by_name = {(t.candidate.case.environment, t.candidate.case.label): t for t in trials}
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValidationError):  # A line that a kill cut short.
                entry = _Entry.model_validate_json(line)
                if trial := by_name.get((entry.environment, entry.label)):
                    by_round = {pair.round: pair for pair in (*trial.pairs, entry.pair) if pair}
                    trial.pairs = list(by_round.values()) if entry.pair else []
                    trial.threads_left = Counter(entry.threads_left)
