"""Steps and slow drift in a series of values along a branch."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from asvbot.stats.levels import SHORTEST_LEVEL, Move, moves_in

# In standard deviations of the noise.
_LEAST_CHANGE = 3.0


@dataclass(frozen=True)
class Change:
    """It came after the position `good`, and by `bad`."""

    good: int
    bad: int
    before: float
    after: float
    is_worse: bool
    is_drift: bool
    # The series has since come back to where it was, even if it then moved again.
    is_undone: bool
    # What is left of `ratio`, where the series has come part of the way back.
    left: float

    @property
    def ratio(self) -> float:
        return self.after / self.before

    @property
    def is_regression(self) -> bool:
        return self.is_worse and not self.is_undone

    @property
    def magnitude(self) -> float:
        """Of as much as stands."""
        return abs(math.log(self.ratio if self.is_undone else self.left))


def changes_in(values: Sequence[float], threshold: float, higher_is_better: bool) -> list[Change]:
    """Those that pass the threshold and stand out of the noise, oldest first."""
    if not can_tell(values) or max(values) <= min(values) * (1 + threshold):
        return []
    least = math.log1p(threshold)
    # Exact values, such as counts, have no noise to divide by.
    moves = list(moves_in(np.log(values), least_noise=least / 100))
    found = []
    for move in _large(moves, least):
        rise = move.after - move.before
        later = (each.after for each in moves if each.bad > move.bad)
        sign = math.copysign(1, rise)
        left = min(sign * (level - move.before) for level in (move.after, *later))
        found.append(
            Change(
                move.good,
                move.bad,
                math.exp(move.before),
                math.exp(move.after),
                is_worse=bool(rise < 0) == higher_is_better,
                is_drift=not move.is_step,
                is_undone=bool(left < min(abs(rise) / 2, max(least, move.noise))),
                left=math.exp(sign * left),
            )
        )
    return found


def latest_jump(values: Sequence[float], threshold: float) -> float | None:
    """The newest result's ratio to those before, if it stands out. It is no level yet."""
    if not can_tell(values):
        return None
    ratio = values[-1] / statistics.median(values[-2 * SHORTEST_LEVEL + 1 :])
    least = max(threshold, 2 * _LEAST_CHANGE * noise(values))
    return ratio if abs(math.log(ratio)) > math.log1p(least) else None


def can_tell(values: Sequence[float]) -> bool:
    return len(values) >= 2 * SHORTEST_LEVEL and min(values) > 0


def noise(values: Sequence[float]) -> float:
    """The typical change from one run to the next, as a fraction. 0 where too few can tell."""
    if not can_tell(values):
        return 0.0
    return statistics.median(abs(now / was - 1) for was, now in itertools.pairwise(values))


def _large(moves: Sequence[Move], least: float) -> Iterator[Move]:
    """Slopes and small steps that follow one another, in one direction, are one drift."""

    def passes(move: Move) -> bool:
        return abs(move.after - move.before) > max(least, _LEAST_CHANGE * move.noise)

    def is_step(move: Move) -> bool:
        return move.is_step and passes(move)

    for are_steps, group in itertools.groupby(moves, is_step):
        if are_steps:
            yield from group
            continue
        drifts: list[Move] = []
        for move in group:
            last = drifts[-1] if drifts else None
            if last and not (passes(last) and passes(move) and _rises(last) != _rises(move)):
                noise = max(last.noise, move.noise)
                drifts[-1] = Move(last.good, move.bad, last.before, move.after, noise)
            else:
                drifts.append(move)
        yield from filter(passes, drifts)


def _rises(move: Move) -> bool:
    return move.after > move.before
