"""How small a change a finished case could have shown."""

import math

from asvbot.model import Case, Verdict
from asvbot.stats import sequential


def smallest_visible_change(case: Case) -> float | None:
    """As a fraction. A true change of this size would not have passed as unchanged."""
    if case.interval is None:
        return None
    low, high = case.interval
    is_open = case.verdict is Verdict.INCONCLUSIVE
    reach = max(high, 1 / low) if is_open else (high / low) ** 0.5
    return max(sequential.MARGIN * case.threshold, reach - 1)


def spread(case: Case) -> float:
    """The standard deviation of the log ratio from one pair of processes to the next."""
    assert case.interval
    pairs = len(case.pairs)
    half_width = math.log(case.interval[1] / case.interval[0]) / 2
    return half_width / sequential.t_quantile(pairs, 0.05) * math.sqrt(pairs)


def smallest_confirmable_change(case: Case, cases_in_run: int) -> float:
    """What the last look would confirm about four times in five, whatever the threshold."""
    risk = sequential.FALSE_ALARM_RATE * sequential.TYPICAL_SHARE / cases_in_run
    pairs = sequential.looks(risk)[-1]
    errors = sequential.alarm_quantile(pairs, risk) + 0.84
    return math.expm1(min(10, errors * spread(case) / math.sqrt(pairs)))
