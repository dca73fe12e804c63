"""One figure for many cases. It only informs."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from asvbot.model import Case, FindingKind, Overall, Verdict
from asvbot.stats.pairs import read_pairs
from asvbot.stats.sequential import Estimate

_TIMED = (Verdict.SLOWER, Verdict.FASTER, Verdict.UNCHANGED, Verdict.INCONCLUSIVE)


@dataclass(frozen=True)
class _Timed:
    case: Case
    change: float
    by_round: dict[int, float]


def overall(cases: Iterable[Case]) -> tuple[Overall, ...]:
    """Of the whole run, then of each module and each backend that has a part of it."""
    timed = [each for each in map(_timed, cases) if each]
    groups: dict[tuple[str, str], list[_Timed]] = defaultdict(list)
    for each in timed:
        for key in {(each.case.module, ""), ("", each.case.backend)} - {("", "")}:
            groups[key].append(each)
    parts = sorted(groups.items(), key=lambda item: (not item[0][0], item[0]))
    wanted = [(("", ""), timed), *(part for part in parts if len(part[1]) < len(timed))]
    return tuple(_figure(*key, group) for key, group in wanted) if timed[1:] else ()


def _timed(case: Case) -> _Timed | None:
    """One round says nothing of how far a case's ratio can be trusted."""
    is_fit = case.verdict in _TIMED and not case.has(FindingKind.OUTPUT_DIFFERS)
    if not (is_fit and case.ratio and case.unit == "seconds" and case.pairs):
        return None
    rounds, by_totals = defaultdict(list), case.has(FindingKind.RARE_SLOW_CALLS)
    for reading in read_pairs(case.pairs):
        rounds[reading.round].append(reading.total if by_totals else reading.typical)
    means = {number: statistics.fmean(own) for number, own in rounds.items()}
    return _Timed(case, math.log(case.ratio), means) if len(means) > 1 else None


def _figure(module: str, backend: str, group: Sequence[_Timed]) -> Overall:
    estimate, verdicts = _estimate(group), Counter(each.case.verdict for each in group)
    return Overall(
        module=module,
        backend=backend,
        cases=len(group),
        slower=verdicts[Verdict.SLOWER],
        faster=verdicts[Verdict.FASTER],
        ratio=estimate.ratio,
        interval=estimate.interval,
    )


def _estimate(group: Sequence[_Timed]) -> Estimate:
    """With errors clustered by round, since a round's cases share its parents and its moment."""
    residuals: dict[int, float] = defaultdict(float)
    weights: dict[int, float] = defaultdict(float)
    for each in group:
        rounds = len(each.by_round)
        for number, change in each.by_round.items():
            residuals[number] += (change - each.change) / math.sqrt(rounds * (rounds - 1))
            weights[number] += 1 / rounds
    # Late rounds, of a few doubtful cases, add little.
    rounds_worth = sum(w**2 for w in weights.values()) ** 2 / sum(w**4 for w in weights.values())
    mean, error = statistics.fmean(e.change for e in group), math.hypot(*residuals.values())
    return Estimate(mean, error / len(group), max(1, round(rounds_worth) - 1))
