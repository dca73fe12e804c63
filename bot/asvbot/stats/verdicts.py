"""One case's verdict, from its samples alone."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from asvbot.model import Case, Finding, FindingKind, Pair, Verdict
from asvbot.stats import sequential
from asvbot.stats.families import Member
from asvbot.stats.pairs import Reading, per_process, read_pairs
from asvbot.stats.sequential import FEWEST_PAIRS, Estimate, Series

# In one process of each side, to meet a rare slow call: this many if they are quick, or that many.
CALLS_FOR_RARE_COSTS, FEWEST_CALLS_FOR_RARE_COSTS = 64, 12
# One interruption can add this much to the total of a short pair.
_MOST_IN_TOTAL = math.log(1.3)


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict = Verdict.INCONCLUSIVE
    # A guess at how many more pairs the case needs. 0: more would not help.
    pairs_to_go: int = FEWEST_PAIRS
    # Of the loss so far, in thresholds.
    lean: float = 0.0
    # Of head over base. None where values of 0 or less leave no ratio.
    estimate: Estimate | None = None
    by_totals: bool = False
    suspects_rare_costs: bool = False
    # Its interval leaves out zero, and its change is past the threshold.
    looks_changed: bool = False
    # Only pairs from new parents can decide it.
    needs_rounds: bool = False
    member: Member | None = None
    readings: Sequence[Reading] = ()

    @property
    def is_open(self) -> bool:
        return self.pairs_to_go > 0


def judge(
    case: Case,
    cases_in_run: int,
    confirmed: Mapping[Verdict, int] | None = None,
    earlier: Sequence[Reading] = (),
) -> Judgement:
    """`confirmed` counts the run's other cases that are known to be slower, and faster."""
    if not case.pairs:
        return Judgement()
    readings, threshold = read_pairs(case.pairs, earlier), case.threshold
    sign = -1 if case.higher_is_better else 1
    series, rounds = typical_series(readings, sign), [r.round for r in readings]
    risk = sequential.typical_risk(cases_in_run)

    def alike(series: Series) -> int:
        return (confirmed or {}).get(_direction(series), 0)

    is_alarming = series.is_alarming(threshold, risk, alike(series))
    # Users pay the mean. Until that is settled, a typical call that is no slower proves nothing.
    means = Series([sign * total for total in _totals(readings)], [0.0] * len(readings), rounds)
    suspicious = _is_mean_in_doubt(readings, series, means, threshold)
    is_over = series.plain.mean + _rare_costs(readings) > math.log1p(threshold)
    by_totals = suspicious and not (is_alarming and series.estimate.mean > 0)
    if by_totals:
        # Pairs with far fewer calls than are now made would water a rare cost down.
        fewest = min(readings[-1].calls, CALLS_FOR_RARE_COSTS) / 4
        kept = [r for r in readings if r.calls > fewest]
        series = Series([sign * r.total for r in kept], [0.0] * len(kept), [r.round for r in kept])
        risk = sequential.FALSE_ALARM_RATE * sequential.TOTAL_SHARE / cases_in_run
        is_alarming = series.is_alarming(threshold, risk, alike(series))

    verdict, estimate, to_go = Verdict.INCONCLUSIVE, series.plain, 0
    if is_alarming and (series.estimate.mean > 0 or series.rules_out_loss(threshold)):
        verdict, estimate = _direction(series), series.estimate
    elif series.is_unchanged(threshold) and not (by_totals and is_over):
        verdict = Verdict.UNCHANGED
    elif not series.is_hopeless(threshold, risk, alike(series)) or any(
        each.may_yet_rule_out(case.loss_bound) for each in (series, means)
    ):
        is_suspect = len(readings) > 1 and abs(estimate.mean) > math.log1p(threshold)
        to_go = max(1, (sequential.looks(risk)[0] if is_suspect else FEWEST_PAIRS) - len(readings))

    lean = estimate.mean / math.log1p(threshold)
    looks_changed = abs(lean) > 1 and abs(estimate.mean) > estimate.half_width
    # With no verdict, the interval is what bounds the loss, so it has to hold for the mean too.
    if verdict is Verdict.INCONCLUSIVE and means.plain.most > estimate.most:
        estimate, by_totals = means.plain, True

    has_ratio = readings[0].scale is None
    is_member = has_ratio and case.unit == "seconds" and not case.higher_is_better
    return Judgement(
        verdict,
        to_go,
        lean=lean,
        estimate=(estimate if sign > 0 else -estimate) if has_ratio else None,
        by_totals=by_totals,
        suspects_rare_costs=suspicious,
        looks_changed=looks_changed or verdict.is_alarm,
        needs_rounds=looks_changed or series.needs_rounds,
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
        update |= {"interval": estimate.interval} if estimate.degrees_of_freedom else {}
    if judgement.by_totals and judgement.verdict is Verdict.SLOWER:
        update |= {"findings": (Finding(kind=FindingKind.RARE_SLOW_CALLS),)}
    return case.model_copy(update=update)


def agrees(case: Case, pairs: Sequence[Pair]) -> bool:
    """Whether a few pairs bear out that nothing differs. They are there to catch a large change."""
    readings, sign = read_pairs(pairs), -1 if case.higher_is_better else 1
    loss = sign * statistics.fmean(each.typical for each in readings)
    is_exact = all(len(pair.base) == 1 for pair in pairs) and case.unit != "seconds"
    limit = math.log1p(case.threshold if is_exact else max(case.threshold, case.max_loss / 2))
    total = sign * statistics.fmean(each.total for each in readings)
    return -limit * (1 if is_exact else 1.5) < loss < limit and total < max(limit, _MOST_IN_TOTAL)


def unaffected(case: Case, pairs: Sequence[Pair]) -> Case:
    """With figures that are too rough for a ratio."""
    base, head = map(statistics.median, per_process(pairs))
    update = {"verdict": Verdict.UNAFFECTED, "base": base, "head": head, "pairs": tuple(pairs)}
    return case.model_copy(update=update)


def typical_series(readings: Sequence[Reading], sign: int = 1) -> Series:
    changes, errors = [sign * r.typical for r in readings], [r.error for r in readings]
    return Series(changes, errors, [r.round for r in readings])


def _direction(losses: Series) -> Verdict:
    return Verdict.SLOWER if losses.estimate.mean > 0 else Verdict.FASTER


def _is_mean_in_doubt(
    readings: Sequence[Reading], typical: Series, means: Series, threshold: float
) -> bool:
    rare_costs, margin = _rare_costs(readings), sequential.MEAN_MARGIN
    if rare_costs > math.log1p(2 * threshold):
        return True
    return typical.rules_out_loss(threshold) and (
        typical.plain.mean + rare_costs > math.log1p(threshold)
        or typical.plain.most + rare_costs > math.log1p(margin * threshold)
        or not means.rules_out_loss(threshold, margin)
    )


def _rare_costs(readings: Sequence[Reading]) -> float:
    """How far the totals run ahead of the typical call."""
    chance = _interrupted(readings, 1)
    readings = [reading for reading in readings if reading is not chance]
    # A pair of few calls may have had no chance to meet one.
    weights = [min(r.calls, CALLS_FOR_RARE_COSTS) ** 2 for r in readings]
    return statistics.fmean([r.total - r.typical for r in readings], weights)


def _totals(readings: Sequence[Reading]) -> list[float]:
    """Without one interruption on each side."""
    chances = [_interrupted(readings, side) for side in (1, -1)]
    return [r.typical if any(r is each for each in chances) else r.total for r in readings]


def _interrupted(readings: Sequence[Reading], side: int) -> Reading | None:
    """One interruption can land on head (1) or base (-1) by chance. It is forgiven once two later
    pairs, which made calls enough to meet a rare slow one again, have not."""
    worst = max(readings, key=lambda reading: side * (reading.total - reading.typical))
    later = readings[next(at for at, r in enumerate(readings) if r is worst) + 1 :]
    is_forgiven = sum(r.calls >= min(0.8 * worst.calls, CALLS_FOR_RARE_COSTS) for r in later) >= 2
    return worst if is_forgiven else None
