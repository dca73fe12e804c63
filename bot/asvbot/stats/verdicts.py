"""One case's verdict, from its samples alone."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from asvbot.model import Case, Finding, FindingKind, Verdict
from asvbot.stats import sequential
from asvbot.stats.families import Member
from asvbot.stats.pairs import Reading, per_process, read_pairs
from asvbot.stats.sequential import FEWEST_PAIRS, Estimate, Series

# A slow call that comes once in this many is met in the first round, if time allows.
CALLS_FOR_RARE_COSTS = 64


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict = Verdict.INCONCLUSIVE
    # A guess at how many more pairs the case needs. 0: more would not help.
    pairs_to_go: int = FEWEST_PAIRS
    # None where values of 0 or less leave no ratio.
    estimate: Estimate | None = None
    by_totals: bool = False
    suspects_rare_costs: bool = False
    member: Member | None = None
    readings: Sequence[Reading] = ()

    @property
    def is_open(self) -> bool:
        return self.pairs_to_go > 0


def judge(
    case: Case, cases_in_run: int, confirmed: int = 0, earlier: Sequence[Reading] = ()
) -> Judgement:
    """`confirmed` counts the run's other cases that are known to be slower or faster."""
    if not case.pairs:
        return Judgement()
    readings = read_pairs(case.pairs, earlier)
    typical = typical_series(readings)
    totals = Series([r.total for r in readings], [0.0] * len(readings))
    typical_risk = sequential.typical_risk(cases_in_run)
    total_risk = sequential.FALSE_ALARM_RATE * sequential.TOTAL_SHARE / cases_in_run
    suspicious = _rare_costs(readings) > suspicious_excess(case)

    verdict, series, to_go = Verdict.INCONCLUSIVE, typical, 0
    alarming = typical.is_alarming(case.threshold, typical_risk, confirmed)
    if alarming and typical.estimate.mean > 0:
        verdict = Verdict.FASTER if case.higher_is_better else Verdict.SLOWER
    elif suspicious and totals.estimate.mean > -math.log1p(case.threshold):
        # Until the totals are settled, a typical call that is no slower proves nothing.
        series = totals
        if totals.is_alarming(case.threshold, total_risk, confirmed):
            verdict = Verdict.SLOWER
        elif totals.is_unchanged(case.threshold):
            verdict = Verdict.UNCHANGED
        else:
            to_go = _pairs_to_go(totals, case.threshold, total_risk, confirmed)
    elif alarming:
        verdict = Verdict.SLOWER if case.higher_is_better else Verdict.FASTER
        series = totals if suspicious and totals.estimate.interval[1] < 1 else typical
    elif typical.is_unchanged(case.threshold, case.higher_is_better):
        verdict = Verdict.UNCHANGED
    else:
        to_go = _pairs_to_go(typical, case.threshold, typical_risk, confirmed)

    has_ratio = readings[0].scale is None
    is_member = has_ratio and case.unit == "seconds" and not case.higher_is_better
    return Judgement(
        verdict,
        to_go,
        estimate=series.estimate if has_ratio else None,
        by_totals=series is totals,
        suspects_rare_costs=suspicious,
        member=Member.of(case, readings) if is_member else None,
        readings=readings,
    )


def apply(case: Case, judgement: Judgement) -> Case:
    """The case with its verdict and figures filled in."""
    if not case.pairs:
        return case
    centre = statistics.fmean if judgement.by_totals else statistics.median
    base, head = map(statistics.median, per_process(case.pairs, centre))
    update = {"verdict": judgement.verdict, "base": base, "head": head}
    if estimate := judgement.estimate:
        # Head's own median would carry drift that the paired ratio has cancelled.
        update |= {"ratio": estimate.ratio, "head": base * estimate.ratio}
        update |= {"interval": estimate.interval} if len(case.pairs) > 1 else {}
    if judgement.by_totals and judgement.verdict is Verdict.SLOWER:
        update |= {"findings": (Finding(kind=FindingKind.RARE_SLOW_CALLS),)}
    return case.model_copy(update=update)


def typical_series(readings: Sequence[Reading]) -> Series:
    return Series([r.typical for r in readings], [r.error for r in readings])


def suspicious_excess(case: Case) -> float:
    """How far the totals may run ahead of the typical call before the case is judged on them."""
    return math.log1p(2 * case.threshold)


def _rare_costs(readings: Sequence[Reading]) -> float:
    """How far the totals run ahead of the typical call, in the pairs with the most calls."""
    thorough = min(CALLS_FOR_RARE_COSTS, max(reading.calls for reading in readings))
    excess = sorted(r.total - r.typical for r in readings if r.calls >= thorough / 2)
    # One interruption can land on head by chance; it is forgiven once others contradict it.
    return statistics.fmean(excess[:-1] if len(excess) > 2 else excess)


def _pairs_to_go(series: Series, threshold: float, risk: float, confirmed: int) -> int:
    if series.is_hopeless(threshold, risk, confirmed):
        return 0
    pairs = len(series.changes)
    is_suspect = pairs > 1 and abs(series.estimate.mean) > math.log1p(threshold)
    return max(1, (sequential.looks(risk)[0] if is_suspect else FEWEST_PAIRS) - pairs)
