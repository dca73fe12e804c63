"""Decides, pair by pair, whether a series of changes is real, absent or still in doubt."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from scipy.special import stdtrit

# The chance that a pull request which changes nothing gets any alarm, and how it is shared out.
FALSE_ALARM_RATE = 0.01
TYPICAL_SHARE, TOTAL_SHARE, FAMILY_SHARE = 0.7, 0.1, 0.2

FEWEST_PAIRS = 3
MOST_PAIRS = 32
# "Unchanged" rules out a change of this many thresholds.
MARGIN = 1.5
# An alarm is tested for only after this many pairs beyond the first look.
_LOOKS = (0, 1, 2, 4, 7, 11, 16, 22)


@cache
def t_quantile(pairs: int, two_sided_risk: float) -> float:
    return -float(stdtrit(pairs - 1, two_sided_risk / 2))


def alarm_quantile(pairs: int, risk: float) -> float:
    """How many standard errors an alarm needs at one look."""
    return t_quantile(pairs, risk / len(_LOOKS))


@dataclass(frozen=True, slots=True)
class Estimate:
    pairs: int
    mean: float
    error: float

    @property
    def half_width(self) -> float:
        """Of the 95% interval."""
        return t_quantile(self.pairs, 0.05) * self.error if self.pairs > 1 else math.inf

    @property
    def ratio(self) -> float:
        return _exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        return _exp(self.mean - self.half_width), _exp(self.mean + self.half_width)


def _exp(change: float) -> float:
    return math.exp(max(-700, min(700, change)))


@dataclass(frozen=True)
class Series:
    """One change for each pair of processes, with its standard error within that pair."""

    changes: Sequence[float]
    errors: Sequence[float]

    def estimate(self, pairs: int | None = None) -> Estimate:
        changes, errors = self.changes[:pairs], self.errors[:pairs]
        count, mean = len(changes), statistics.fmean(changes)
        between = sum((change - mean) ** 2 for change in changes) / max(1, count - 1)
        # Pairs that agree better than their own noise allows have only been lucky.
        within = statistics.fmean(error**2 for error in errors)
        return Estimate(count, mean, math.sqrt(max(between, within) / count))

    def is_alarming(self, threshold: float, risk: float) -> bool:
        """Whether it passes the threshold, and any look so far has ruled out chance."""
        now = self.estimate()
        if abs(now.mean) <= math.log1p(threshold) or abs(now.mean) <= now.half_width:
            return False
        for pairs in looks(risk):
            if pairs <= now.pairs:
                then = self.estimate(pairs)
                needed = alarm_quantile(pairs, risk) * then.error
                if then.mean * now.mean > 0 and abs(then.mean) > needed:
                    return True
        return False

    def is_unchanged(self, threshold: float) -> bool:
        now = self.estimate()
        return (
            now.pairs >= FEWEST_PAIRS
            and abs(now.mean) <= math.log1p(threshold)
            and abs(now.mean) + now.half_width < math.log1p(MARGIN * threshold)
        )

    def is_hopeless(self, threshold: float, risk: float) -> bool:
        """Whether even the last look, at this much noise, would come nowhere near a verdict."""
        now, last = self.estimate(), looks(risk)[-1]
        if now.pairs < looks(risk)[0]:
            return False
        error = now.error * math.sqrt(now.pairs / last)
        could_clear = t_quantile(last, 0.05) * error < math.log1p(MARGIN * threshold)
        could_alarm = abs(now.mean) + now.error > alarm_quantile(last, risk) * error
        return now.pairs >= last or not (could_clear or could_alarm)


@cache
def looks(risk: float) -> tuple[int, ...]:
    """The numbers of pairs after which an alarm is tested for.

    Where each process lands in a fast or a slow mode, n pairs all show the same false change
    with a chance of up to 2 / 4^n, and no spread betrays it. The first look waits that out.
    """
    first = max(FEWEST_PAIRS + 1, math.ceil(math.log(2 / risk, 4)))
    return tuple(min(MOST_PAIRS, first + later) for later in _LOOKS)
