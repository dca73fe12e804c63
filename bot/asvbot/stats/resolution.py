"""How small a change a finished case could have shown."""

from asvbot.model import Case, Verdict

# In thresholds: a little past the loss that `unchanged` rules out.
_SURELY_SEEN = 1.5


def smallest_visible_change(case: Case) -> float | None:
    """As a fraction. A true loss of this size would not have passed as unchanged."""
    if case.interval is None:
        return None
    low, high = case.interval
    uncertainty = (high / low) ** 0.5 - 1
    if case.verdict is Verdict.INCONCLUSIVE:
        uncertainty = (1 + uncertainty) ** 2 - 1
    return max(_SURELY_SEEN * case.threshold, min(uncertainty, 99.0))
