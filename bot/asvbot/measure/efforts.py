"""How long to sample a case in one pair of processes."""

import bisect
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from asvbot.measure.sampling import Effort
from asvbot.measure.trial import Trial
from asvbot.stats.verdicts import CALLS_FOR_RARE_COSTS, suspicious_excess

_SHORTEST_VISIT, _LONGEST_VISIT = 0.025, 0.25
_SECONDS_FOR_RARE_COSTS = 0.12
# Below this, a trial adds little to the start of a pair of processes that is needed anyway.
QUICK_START = 1.0


def start_costs(group: Sequence[Trial]) -> dict[str, float]:
    """By module: what one more pair of processes costs for each case that still needs it."""
    slowest: dict[str, float] = defaultdict(float)
    for trial in group:
        module = trial.candidate.case.module
        slowest[module] = max(slowest[module], trial.start_seconds)
    # Modules that are about as slow to start are most likely waiting for the same import.
    costs = sorted(slowest[trial.candidate.case.module] for trial in group)
    return {
        module: cost / (len(costs) - bisect.bisect_left(costs, cost / 2))
        for module, cost in slowest.items()
    }


def effort_for(start_costs: Mapping[str, float], trial: Trial) -> Effort:
    judgement, pairs = trial.judgement, len(trial.pairs)
    precision, seconds = trial.candidate.case.threshold / 3, _SHORTEST_VISIT
    if (estimate := judgement.estimate) and len(judgement.readings) > 1:
        # More slots cannot remove the spread between processes, and a large change needs few.
        spread = estimate.error * math.sqrt(len(judgement.readings))
        is_costly = trial.start_seconds > QUICK_START
        precision = max(precision, spread / (6 if is_costly else 3), abs(estimate.mean) / 10)
    if judgement.is_open:
        # The more that fresh processes cost, the more it pays to get a precise figure from each.
        share = min(_LONGEST_VISIT, start_costs[trial.candidate.case.module])
        seconds = max(2 * seconds if pairs > 1 else seconds, share)
    thorough = not pairs or judgement.suspects_rare_costs
    calls, rare_cost = CALLS_FOR_RARE_COSTS * thorough, suspicious_excess(trial.candidate.case)
    return Effort(precision, seconds, calls, _SECONDS_FOR_RARE_COSTS, rare_cost)
