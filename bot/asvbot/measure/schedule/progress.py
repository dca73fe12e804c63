"""How far the measuring has come, and how long is left."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from asvbot.measure.process.deadline import Deadline


@dataclass(frozen=True)
class Progress:
    round: int
    open_cases: int
    fraction: float
    seconds_left: float


class Observer(Protocol):
    def stage(self, description: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def note(self, detail: str) -> None:
        """For the log. It may come from any thread."""

    def progress(self, progress: Progress) -> None: ...


class Estimate:
    """Time left, from the visits that are sure to come and the pace of the last round or so."""

    def __init__(self, deadline: Deadline, on_progress: Callable[[Progress], None]) -> None:
        self._deadline = deadline
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._marks = [(self._started, 0)]
        self._done = self._left = self._round = self._open = 0

    def start_round(self, open_cases: int, visits_left: int) -> None:
        self._marks = [*self._marks[-2:], (time.monotonic(), self._done)]
        self._round, self._open, self._left = self._round + 1, open_cases, visits_left

    def after_visit(self) -> None:
        self._done += 1
        self._left -= 1
        now = time.monotonic()
        since, done_before = self._marks[0]
        pace = (now - since) / (self._done - done_before)
        left = max(0, min(self._left * pace, self._deadline.seconds_left))
        spent = now - self._started
        fraction = spent / (spent + max(left, 1e-9))
        self._on_progress(Progress(self._round, self._open, fraction, left))
