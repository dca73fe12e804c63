"""The trimmed mean, which both the slots of a pair and the pairs of a case go through."""

import math
from collections.abc import Iterable


def trimmed_mean(samples: Iterable[float], cut: int) -> tuple[float, float]:
    """The mean without `cut` samples at each end, and Tukey and McLaughlin's standard error."""
    ordered = sorted(samples)
    kept = ordered[cut : len(ordered) - cut]
    if len(kept) < 2:
        return kept[0], 0.0
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    centre = sum(winsorised) / len(winsorised)
    squares = sum((sample - centre) ** 2 for sample in winsorised)
    return sum(kept) / len(kept), math.sqrt(squares / (len(kept) * (len(kept) - 1)))
