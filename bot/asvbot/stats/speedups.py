"""One implementation against another. Nothing is blocked by it, so each has its own interval."""

import math
import statistics
from collections.abc import Sequence

from asvbot.model import Case, Verdict
from asvbot.stats.pairs import Reading, per_process, read_pairs
from asvbot.stats.sequential import FEWEST_ROUNDS, Estimate
from asvbot.stats.verdicts import typical_series

# Two implementations are never equal, and nobody needs to hear of less than this.
_LEAST_CHANGE = math.log(1.02)
# "About the same" rules out this much. It is also the least loss to a fallback that is named.
MARGIN = 1.1


def verdict_of(estimate: Estimate) -> Verdict:
    if abs(estimate.mean) > max(_LEAST_CHANGE, estimate.half_width):
        return Verdict.SLOWER if estimate.mean > 0 else Verdict.FASTER
    is_close = abs(estimate.mean) + estimate.half_width < math.log(MARGIN)
    return Verdict.UNCHANGED if is_close else Verdict.INCONCLUSIVE


def is_settled(readings: Sequence[Reading]) -> bool:
    """Whether it is decided, with an interval that is narrow enough to quote."""
    if len({each.round for each in readings}) < FEWEST_ROUNDS:
        return False
    estimate = typical_series(readings).estimate
    is_narrow = estimate.half_width < max(math.log(MARGIN), abs(estimate.mean) / 4)
    return is_narrow and verdict_of(estimate) is not Verdict.INCONCLUSIVE


def judged(case: Case) -> Case:
    """With the baseline's time as `base`."""
    if not case.pairs:
        return case
    base, head = map(statistics.median, per_process(case.pairs))
    readings = read_pairs(case.pairs)
    update: dict[str, object] = {"verdict": Verdict.INCONCLUSIVE, "head": head}
    update |= {"ratio": None, "interval": None}
    if readings[0].scale is None:
        estimate = typical_series(readings).estimate
        update |= {"ratio": estimate.ratio, "head": base * estimate.ratio}
        if estimate.degrees_of_freedom:
            update |= {"verdict": verdict_of(estimate), "interval": estimate.interval}
    return case.model_copy(update={**update, "base": base, "findings": ()})
