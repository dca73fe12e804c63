"""Which of the open cases a round takes, when there may not be time for them all."""

import itertools
import random
import statistics
from collections.abc import Sequence

from asvbot.measure.schedule.evidence import Evidence
from asvbot.stats.sequential import MOST_PAIRS


def leans_worse(state: Evidence) -> bool:
    """One that has had many pairs and is still in doubt would hold up the rest for little."""
    return state.judgement.lean > 1 and len(state.pairs) < MOST_PAIRS / 2


def for_next_round(
    states: Sequence[Evidence], seconds_left: float, rng: random.Random
) -> list[Evidence]:
    """All, in a new order, if they can all be decided. Or else as many as can, the worst first."""
    known = [state.visit_seconds for state in states if state.visit_seconds is not None]
    usual = statistics.median(known) if known else 0.0

    def cost(state: Evidence) -> float:
        return max(1, state.judgement.pairs_to_go) * (state.visit_seconds or usual)

    def rank(state: Evidence) -> tuple[int, float]:
        if leans_worse(state):
            return 0, -state.judgement.lean
        if not state.pairs:
            return 1, 0
        is_gain = state.judgement.lean < -1 and len(state.pairs) < MOST_PAIRS / 2
        return (2, state.judgement.lean) if is_gain else (3, cost(state))

    shuffled = rng.sample(states, len(states))
    if sum(map(cost, states)) <= seconds_left:
        return shuffled
    ranked = sorted(shuffled, key=rank)
    # A case that has had no visit may yet be the worst, and one visit will tell.
    costs = (cost(state) if state.pairs else usual for state in ranked)
    fitting = sum(total <= seconds_left for total in itertools.accumulate(costs))
    return ranked[: max(1, fitting)]
