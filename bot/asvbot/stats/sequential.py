"""Decides, pair by pair, whether a series of changes is real, absent or still in doubt."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from scipy.special import bdtrc, stdtrit

from asvbot.stats.trimming import trimmed_mean

# The chance that a pull request which changes nothing gets any alarm, and how it is shared out.
FALSE_ALARM_RATE = 0.01
TYPICAL_SHARE, TOTAL_SHARE, FAMILY_SHARE = 0.8, 0.1, 0.1

FEWEST_PAIRS = 3
MOST_PAIRS = 32
# "Unchanged" rules out a change of this many thresholds. A missed loss is the worse fault.
_WORSE_MARGIN, _BETTER_MARGIN = 1.25, 2.5
# The noise within pairs predicts the spread between them about as well as two more pairs would.
_SPREAD_PER_NOISE, _PAIRS_BORROWED = 1.5, 2
# An alarm is tested for only after this many pairs beyond the first look.
_LOOKS = (0, 1, 3, 5, 8, 12, 17, 24)
# The chance of a verdict for which a case is still worth sampling.
_LEAST_HOPE = 0.25
# A change this large is also tested for before the first look, from this many pairs on.
_LARGE, _PAIRS_FOR_LARGE = math.log(1.5), 5


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    error: float
    degrees_of_freedom: int
    is_trimmed: bool = False

    @property
    def half_width(self) -> float:
        """Of the 95% interval.

        Stopping once an interval is narrow favours lucky ones, and so does choosing to trim.
        These levels bring the coverage back to about 95% on scripted timings.
        """
        return self.reach(0.01 if self.is_trimmed else 0.03)

    def reach(self, risk: float) -> float:
        """How far chance alone takes the mean, either way, with probability `risk`."""
        if self.degrees_of_freedom < 1:
            return math.inf
        return _t_quantile(self.degrees_of_freedom, risk) * self.error

    @property
    def ratio(self) -> float:
        return _exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        return _exp(self.mean - self.half_width), _exp(self.mean + self.half_width)


@dataclass(frozen=True)
class Series:
    """One change for each pair of processes, with its standard error within that pair."""

    changes: Sequence[float]
    errors: Sequence[float]

    @cached_property
    def estimate(self) -> Estimate:
        """The mean, unless a few odd processes blur it far more than they blur the middle."""
        pairs = len(self.changes)
        plain, trimmed = self._estimate(pairs, 0), self._estimate(pairs, _most_trimmed(pairs))
        return self._steadied(trimmed if trimmed.half_width < 0.9 * plain.half_width else plain)

    def is_alarming(self, threshold: float, risk: float, confirmed: int = 0) -> bool:
        """Whether it passes the threshold, and any look so far has ruled out chance.

        Each alarm already `confirmed` in the run lowers the bar, as in Benjamini and Hochberg's
        method. A run with no change never gets its first, so its risk stays what it was.
        """
        now = self.estimate
        if abs(now.mean) <= max(math.log1p(threshold), now.half_width):
            return False
        planned = looks(risk)
        early = range(_PAIRS_FOR_LARGE, planned[0]) if abs(now.mean) > _LARGE else range(0)
        for pairs in (*early, *planned):
            if pairs > len(self.changes):
                break
            cuts = {0, _safe_cut(pairs, risk)}
            share = _share_per_look(risk) * (1 + confirmed) / len(cuts)
            share /= len(early) if pairs in early else 1
            for then in (self._estimate(pairs, cut) for cut in cuts):
                if then.mean * now.mean > 0 and abs(then.mean) > then.reach(share):
                    return True
        return False

    def is_unchanged(self, threshold: float, higher_is_better: bool = False) -> bool:
        now = self.estimate
        loss = -now.mean if higher_is_better else now.mean
        worse, better = _margins(threshold)
        return (
            len(self.changes) >= FEWEST_PAIRS
            and abs(loss) <= math.log1p(threshold)
            and loss + now.half_width < worse
            and now.half_width - loss < better
        )

    def is_hopeless(self, threshold: float, risk: float, confirmed: int = 0) -> bool:
        """Whether even the last look, at this much noise, is unlikely to bring a verdict."""
        planned, pairs = looks(risk), len(self.changes)
        if not planned[1] <= pairs < planned[-1]:
            return pairs >= planned[-1]
        now, last = self.estimate, self.at_last_look(risk)
        if not now.error:
            return False
        # Where the mean may be by then. A few odd pairs so far may also overstate the noise.
        mean = statistics.NormalDist(now.mean, math.sqrt(now.error**2 - last.error**2))
        luck, size = 1 - 1 / math.sqrt(2 * pairs), math.log1p(threshold)
        worse, better = _margins(threshold)
        most_loss = min(size, worse - luck * last.half_width)
        most_gain = min(size, better - luck * last.half_width)
        alarm = max(size, luck * last.reach(_share_per_look(risk) * (1 + confirmed)))
        clears = max(0, mean.cdf(most_loss) - mean.cdf(-most_gain))
        return clears + mean.cdf(-alarm) + 1 - mean.cdf(alarm) < _LEAST_HOPE

    def at_last_look(self, risk: float) -> Estimate:
        """The estimate to expect there, if the noise stays as it is."""
        now, pairs = self.estimate, looks(risk)[-1]
        return Estimate(now.mean, now.error * math.sqrt(len(self.changes) / pairs), pairs - 1)

    def smallest_confirmable(self, risk: float) -> float:
        """The change that the last look would confirm about four times in five."""
        last = self.at_last_look(risk)
        return _exp(last.reach(_share_per_look(risk)) + 0.84 * last.error) - 1

    def _steadied(self, own: Estimate) -> Estimate:
        """Lends a few pairs' spread, which is a poor guess, the evidence of their many slots.

        Nothing is lent where the pairs differ by far more than their slots explain.
        """
        expected = (_SPREAD_PER_NOISE * statistics.median(self.errors)) ** 2 / len(self.changes)
        if not expected or own.degrees_of_freedom < 2:
            return own
        borrowed = int(_PAIRS_BORROWED * min(1, 2 * expected / own.error**2))
        degrees = own.degrees_of_freedom + borrowed
        variance = (own.degrees_of_freedom * own.error**2 + borrowed * expected) / degrees
        return Estimate(own.mean, math.sqrt(variance), degrees, own.is_trimmed)

    def _estimate(self, pairs: int, cut: int) -> Estimate:
        mean, error = trimmed_mean(self.changes[:pairs], cut)
        # Pairs that agree better than their own noise allows have only been lucky.
        floor = statistics.median(self.errors[:pairs]) / math.sqrt(pairs)
        return Estimate(mean, max(error, floor), pairs - 2 * cut - 1, is_trimmed=cut > 0)


def typical_risk(cases_in_run: int) -> float:
    """One case's share of the false-alarm rate, for its typical call."""
    return FALSE_ALARM_RATE * TYPICAL_SHARE / cases_in_run


@cache
def looks(risk: float) -> tuple[int, ...]:
    """The numbers of pairs after which an alarm is tested for."""
    enough = (n for n in range(FEWEST_PAIRS + 1, MOST_PAIRS) if _chance_of_agreeing(n, 0) <= risk)
    first = next(enough)
    return tuple(sorted({min(MOST_PAIRS, first + later) for later in _LOOKS}))


def _margins(threshold: float) -> tuple[float, float]:
    """The loss and the gain that "unchanged" rules out."""
    return math.log1p(_WORSE_MARGIN * threshold), math.log1p(_BETTER_MARGIN * threshold)


def _share_per_look(risk: float) -> float:
    """The early looks at a large change divide one more share between them."""
    return risk / (len(_LOOKS) + 1)


def _chance_of_agreeing(pairs: int, exceptions: int) -> float:
    """That all but a few pairs show the same false change, which no spread would betray.

    It is at its worst where each process lands in a fast or a slow mode at even odds.
    """
    return 2 * float(bdtrc(pairs - exceptions - 1, pairs, 0.25))


def _most_trimmed(pairs: int) -> int:
    return (pairs + 1) // 5 if pairs > 4 else 0


@cache
def _safe_cut(pairs: int, risk: float) -> int:
    cuts = range(_most_trimmed(pairs), 0, -1)
    return next((cut for cut in cuts if _chance_of_agreeing(pairs, cut) <= risk / 2), 0)


@cache
def _t_quantile(degrees_of_freedom: int, two_sided_risk: float) -> float:
    return -float(stdtrit(degrees_of_freedom, two_sided_risk / 2))


def _exp(change: float) -> float:
    return math.exp(max(-700, min(700, change)))
