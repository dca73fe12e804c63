"""Decides, pair by pair, whether a series of changes is real, absent or still in doubt."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from asvbot.stats.student import t_quantile
from asvbot.stats.trimming import trimmed_mean

# The chance that a pull request which changes nothing gets any alarm, and how it is shared out.
FALSE_ALARM_RATE = 0.01
TYPICAL_SHARE, TOTAL_SHARE, FAMILY_SHARE = 0.8, 0.1, 0.1

# A cost that strikes half of the processes misses this many one time in 64.
FEWEST_PAIRS = 6
MOST_PAIRS = 32
# Pairs from the same parents share those parents' luck.
FEWEST_ROUNDS = 3
# So many rounds confirm a change that is at least this large in each. Luck has not been seen to be.
_BEYOND_LUCK = ((3, math.log(1.25)), (4, math.log(1.1)))
# Rounds differ by more than their pairs explain, once their standard error is this much larger.
_ROUNDS_DIFFER = 1.5
# "Unchanged" rules out a change of this many thresholds. A missed loss is the worse fault.
_WORSE_MARGIN, _BETTER_MARGIN = 1.25, 2.5
# The same for the mean of all calls, which is noisier than the typical one.
MEAN_MARGIN = 1.5
# An alarm is tested for only after this many pairs beyond the first look.
_LOOKS = (0, 1, 3, 5, 8, 12, 17, 24)
# The chance of a verdict for which a case is still worth sampling.
_LEAST_HOPE = 0.25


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

    @property
    def most(self) -> float:
        """The interval's upper end."""
        return self.mean + self.half_width

    def reach(self, risk: float) -> float:
        """How far chance alone takes the mean, either way, with probability `risk`."""
        if self.degrees_of_freedom < 1:
            return math.inf
        return t_quantile(self.degrees_of_freedom, risk) * self.error

    def __neg__(self) -> "Estimate":
        return Estimate(-self.mean, self.error, self.degrees_of_freedom, self.is_trimmed)

    @property
    def ratio(self) -> float:
        return _exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        return _exp(self.mean - self.half_width), _exp(self.mean + self.half_width)


@dataclass(frozen=True)
class Series:
    """One change for each pair of processes, with its standard error within that pair.

    A change above 0 is a loss.
    """

    changes: Sequence[float]
    errors: Sequence[float]
    # Each pair's round. Empty where each has its own.
    rounds: Sequence[int] = ()

    @cached_property
    def by_round(self) -> "Series":
        """With one change for each round."""
        groups = defaultdict(list)
        for at, number in enumerate(self.rounds):
            groups[number].append(at)
        if len(groups) == len(self.rounds):
            return self
        return Series(
            [statistics.fmean(self.changes[at] for at in own) for own in groups.values()],
            [math.hypot(*(self.errors[at] for at in own)) / len(own) for own in groups.values()],
        )

    @property
    def needs_rounds(self) -> bool:
        """More pairs from the same parents would not narrow it."""
        of_pairs = self._estimate(len(self.changes), 0)
        return self.by_round.plain.error > _ROUNDS_DIFFER * of_pairs.error

    @cached_property
    def plain(self) -> Estimate:
        """Of every pair. An all-clear rests on this, as a slow process costs its users too."""
        return self._with_rounds(self._estimate(len(self.changes), 0))

    @cached_property
    def estimate(self) -> Estimate:
        """The mean, unless a few odd processes blur it far more than they blur the middle."""
        pairs = len(self.changes)
        trimmed = self._with_rounds(self._estimate(pairs, _most_trimmed(pairs)))
        return trimmed if trimmed.half_width < 0.9 * self.plain.half_width else self.plain

    def is_alarming(self, threshold: float, risk: float, confirmed: int = 0) -> bool:
        """Whether it passes the threshold, and any look so far has ruled out chance.

        Each change already `confirmed` in the same direction lowers the bar, as in Benjamini and
        Hochberg's method. A run with no such change has none, so its risk stays what it was.
        """
        now = self.estimate
        if abs(now.mean) <= max(math.log1p(threshold), now.half_width):
            return False
        if self.by_round is not self:
            signed = sorted(math.copysign(1, now.mean) * each for each in self.by_round.changes)
            if not any(
                len(signed) >= rounds and signed[0] >= size for rounds, size in _BEYOND_LUCK
            ):
                return self.by_round.is_alarming(threshold, risk, confirmed)
        for pairs in looks(risk):
            if pairs > len(self.changes):
                break
            cuts = {0, _safe_cut(pairs, risk)}
            share = _share_per_look(risk) * (1 + confirmed) / len(cuts)
            for then in (self._estimate(pairs, cut) for cut in cuts):
                if then.mean * now.mean > 0 and abs(then.mean) > then.reach(share):
                    return True
        return False

    def rules_out_loss(self, threshold: float, margin: float | None = None) -> bool:
        now = self.plain
        return (
            len(self.changes) >= FEWEST_PAIRS
            and len(self.by_round.changes) >= FEWEST_ROUNDS
            and now.mean <= math.log1p(threshold)
            and now.most < math.log1p((margin or _WORSE_MARGIN) * threshold)
        )

    def may_yet_rule_out(self, loss: float) -> bool:
        """Whether it does not now, and would with the most pairs, at this much noise."""
        now, pairs = self.plain, len(self.changes)
        last = Estimate(now.mean, now.error * math.sqrt(pairs / MOST_PAIRS), MOST_PAIRS - 1)
        return last.most < math.log1p(loss) < now.most

    def is_unchanged(self, threshold: float) -> bool:
        gain = -self.plain.mean
        return (
            self.rules_out_loss(threshold)
            and gain <= math.log1p(threshold)
            and gain + self.plain.half_width < _margins(threshold)[1]
        )

    def is_hopeless(self, threshold: float, risk: float, confirmed: int = 0) -> bool:
        """Whether even the last look, at this much noise, is unlikely to bring a verdict."""
        planned, pairs = looks(risk), len(self.changes)
        if not planned[1] <= pairs < planned[-1]:
            return pairs >= planned[-1]
        if not self.estimate.error:
            return False
        return self.chance_of_verdict(planned[-1], threshold, risk, confirmed) < _LEAST_HOPE

    def chance_of_verdict(self, pairs: int, threshold: float, risk: float, confirmed: int) -> float:
        """With that many pairs, at this much noise."""
        now, then = self.estimate, self._expected_at(pairs)
        # Where the mean may be by then. A few odd pairs so far may also overstate the noise.
        spread = math.sqrt(now.error**2 - then.error**2)
        mean = statistics.NormalDist(now.mean, spread or 1e-12)
        luck, size = 1 - 1 / math.sqrt(2 * len(self.changes)), math.log1p(threshold)
        worse, better = _margins(threshold)
        most_loss = min(size, worse - luck * then.half_width)
        most_gain = min(size, better - luck * then.half_width)
        alarm = max(size, luck * then.reach(_share_per_look(risk) * (1 + confirmed)))
        clears = max(0, mean.cdf(most_loss) - mean.cdf(-most_gain))
        alarms = mean.cdf(-alarm) + 1 - mean.cdf(alarm)
        return clears * (pairs >= FEWEST_PAIRS) + alarms * (pairs >= looks(risk)[0])

    def at_last_look(self, risk: float) -> Estimate:
        """The estimate to expect there, if the noise stays as it is."""
        return self._expected_at(looks(risk)[-1])

    def _expected_at(self, pairs: int) -> Estimate:
        now = self.estimate
        return Estimate(now.mean, now.error * math.sqrt(len(self.changes) / pairs), pairs - 1)

    def smallest_confirmable(self, risk: float) -> float:
        """The change that the last look would confirm about four times in five."""
        last = self.at_last_look(risk)
        return _exp(last.reach(_share_per_look(risk)) + 0.84 * last.error) - 1

    def _with_rounds(self, of_pairs: Estimate) -> Estimate:
        """No narrower than the spread between rounds allows, and no surer than their number."""
        rounds = self.by_round
        if rounds is self:
            return of_pairs
        own = rounds.estimate if of_pairs.is_trimmed else rounds.plain
        error = max(own.error, of_pairs.error)
        return replace(of_pairs, error=error, degrees_of_freedom=own.degrees_of_freedom)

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
    enough = (n for n in range(FEWEST_PAIRS, MOST_PAIRS) if _chance_of_agreeing(n, 0) <= risk)
    first = next(enough)
    return tuple(sorted({min(MOST_PAIRS, first + later) for later in _LOOKS}))


def _margins(threshold: float) -> tuple[float, float]:
    """The loss and the gain that "unchanged" rules out."""
    return math.log1p(_WORSE_MARGIN * threshold), math.log1p(_BETTER_MARGIN * threshold)


def _share_per_look(risk: float) -> float:
    return risk / len(_LOOKS)


def _chance_of_agreeing(pairs: int, exceptions: int) -> float:
    """That all but a few pairs show the same false change, which no spread would betray.

    It is at its worst where each process lands in a fast or a slow mode at even odds.
    """
    return 2 * binomial_tail(pairs - exceptions, pairs, 0.25)


def binomial_tail(least: int, trials: int, chance: float) -> float:
    """The chance of so many successes or more."""
    counts = range(max(0, least), trials + 1)
    return sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in counts)


def _most_trimmed(pairs: int) -> int:
    return (pairs + 1) // 5 if pairs > 4 else 0


@cache
def _safe_cut(pairs: int, risk: float) -> int:
    cuts = range(_most_trimmed(pairs), 0, -1)
    return next((cut for cut in cuts if _chance_of_agreeing(pairs, cut) <= risk / 2), 0)


def _exp(change: float) -> float:
    return math.exp(max(-700, min(700, change)))
