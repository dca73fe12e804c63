"""Steps and slow drift in a series of values along a branch."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_FEWEST_FOR_DRIFT, _FEWEST_FOR_NOISE = 12, 6
_DRIFT_RISK = 1e-4


@dataclass(frozen=True)
class Change:
    """For the worse, after the position `good` and by `bad`, and not since undone."""

    good: int
    bad: int
    ratio: float
    is_drift: bool = False


def regressions(values: Sequence[float], threshold: float, higher_is_better: bool) -> list[Change]:
    """By asv's own step detection. Many small steps that add up are one drift."""
    # Slow to import, and most runs have no history to look at.
    from asv.step_detect import detect_regressions, detect_steps
    from scipy.stats import kendalltau, theilslopes

    if len(values) < 4 or min(values) <= 0:
        return []
    costs = [1 / value if higher_is_better else value for value in values]
    steps = detect_steps(costs)
    power = -1 if higher_is_better else 1
    if len(costs) >= _FEWEST_FOR_DRIFT:
        slope, first = theilslopes(costs)[:2]
        rise = slope * (len(costs) - 1)
        jumps = [after[2] - before[2] for before, after in itertools.pairwise(steps)]
        off_line = statistics.fmean(abs(y - first - slope * x) for x, y in enumerate(costs))
        off_steps = sum((right - left) * error for left, right, _, _, error in steps) / len(costs)
        is_gradual = max(jumps, default=0) < rise / 2 and off_line < 2 * off_steps + rise / 50
        is_gradual |= off_line < off_steps
        is_real = first > 0 and kendalltau(range(len(costs)), costs).pvalue < _DRIFT_RISK
        if is_gradual and is_real and rise > threshold * first:
            return [Change(0, len(costs) - 1, float(1 + rise / first) ** power, is_drift=True)]
    found = detect_regressions(steps, threshold)[2] or ()
    return [Change(good, bad, (after / before) ** power) for good, bad, before, after in found]


def noise(values: Sequence[float]) -> float:
    """The typical change from one run to the next, as a fraction. 0 where too few can tell."""
    if len(values) < _FEWEST_FOR_NOISE or min(values) <= 0:
        return 0.0
    return statistics.median(abs(now / was - 1) for was, now in itertools.pairwise(values))
