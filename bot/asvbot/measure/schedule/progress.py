"""How far the measuring has come, and how long is left."""

import itertools
import math
import operator
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.schedule.evidence import Evidence
from asvbot.stats.sequential import MOST_PAIRS

# Fitted to recorded runs. Every round pays for imports, so its length grows as this power of its
# work. The first also plans each case's calls, and a later one takes this share of its time.
_GROWTH, _AFTER_THE_FIRST = 0.7, 0.65
# What is open after this round has defied its forecast, or waits for its family. Such a run
# goes on for about this share of the rounds that it may still take.
_LATE, _SHARE_OF_THE_REST = 8, 0.35


@dataclass(frozen=True)
class Progress:
    # 0 is the untimed pass.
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
    """Time left, from the last round's length and each case's chance of being in later rounds."""

    def __init__(self, deadline: Deadline, on_progress: Callable[[Progress], None]) -> None:
        self._deadline, self._on_progress = deadline, on_progress
        self._started = self._round_started = time.monotonic()
        self._visited: list[Evidence] = []
        self._round = self._open = self._planned = 0
        # This round's length, where the last one tells it; and all later ones, in such lengths.
        self._seconds: float | None = None
        self._later = 0.0

    def start_round(
        self, chosen: Sequence[Evidence], chances: Mapping[Evidence, Sequence[float]]
    ) -> None:
        """`chances` has, for each open case, those of this round and of each later one."""
        known = [state.visit_seconds for state in chances if state.visit_seconds]
        usual = statistics.median(known) if known else 1.0

        def work(states: Iterable[Evidence]) -> list[float]:
            return [state.visit_seconds or usual for state in states]

        now, size = time.monotonic(), sum(work(chosen))
        if self._visited:
            took = (now - self._round_started) * (_AFTER_THE_FIRST if self._round == 1 else 1)
            self._seconds = took * (size / sum(work(self._visited))) ** _GROWTH
        costs = work(chances)
        self._later = -1.0
        for column in itertools.zip_longest(*chances.values(), fillvalue=0.0):
            happens = 1 - math.prod(1 - chance for chance in column)
            expected = sum(map(operator.mul, column, costs)) / happens
            self._later += happens * (expected / size) ** _GROWTH
        if self._round >= _LATE:
            self._later = max(self._later, _SHARE_OF_THE_REST * (MOST_PAIRS - self._round - 1))
        self._round, self._round_started, self._visited = self._round + 1, now, []
        self._open, self._planned = len(chances), len(chosen)

    def after_visit(self, state: Evidence) -> None:
        self._visited.append(state)
        now, done = time.monotonic(), min(1, len(self._visited) / self._planned)
        # The further this round has come, the more its own pace counts.
        so_far = now - self._round_started
        seconds = so_far + (1 - done) * (self._seconds or so_far / done)
        later = self._later * (1 if self._seconds else _AFTER_THE_FIRST)
        left = max(0, min(seconds * (1 + later) - so_far, self._deadline.seconds_left))
        spent = now - self._started
        fraction = spent / (spent + max(left, 1e-9))
        self._on_progress(Progress(self._round, self._open, fraction, left))
