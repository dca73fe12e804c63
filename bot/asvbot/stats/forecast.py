"""How much more sampling a case is likely to need. Only the time left rests on this."""

import math
from collections.abc import Iterator

from asvbot.stats.sequential import FEWEST_PAIRS, Series, looks
from asvbot.stats.verdicts import Judgement, typical_series

# Fitted to recorded runs: one pair understates a case's noise, and after the second look some
# cases are given up in each round.
_MORE_AFTER_ONE_PAIR, _NOT_GIVEN_UP = 1.8, 0.95
_BEFORE_ANY_PAIR = (*[1.0] * FEWEST_PAIRS, 0.6, 0.4, 0.3, 0.2, 0.1)


def chances_of_more_pairs(
    judgement: Judgement, threshold: float, risk: float, confirmed: int
) -> Iterator[float]:
    """That a case which gets another pair needs one more, two more, and so on."""
    if not (pairs := len(judgement.readings)):
        yield from _BEFORE_ANY_PAIR
        return
    seen, planned = typical_series(judgement.readings), looks(risk)
    more = 1.0 if pairs > 1 else _MORE_AFTER_ONE_PAIR
    series = Series(seen.changes, [seen.estimate.error * math.sqrt(pairs) * more] * pairs)
    undecided = kept = 1.0
    yield 1.0
    for later in range(pairs + 1, planned[-1]):
        undecided = min(undecided, 1 - series.chance_of_verdict(later, threshold, risk, confirmed))
        kept *= _NOT_GIVEN_UP if later >= planned[1] else 1
        if undecided * kept < 0.005:
            return
        yield undecided * kept
