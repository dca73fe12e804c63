"""Boils one pair of processes down to one number: the pair is the unit of evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from asvbot.model import Pair

Floats = npt.NDArray[np.float64]

_TRIM = 0.25


@dataclass(frozen=True, slots=True)
class Reading:
    """Log ratios of head over base, or relative differences where values can be 0 or less."""

    round: int
    calls: int
    # The typical call, and the standard error of that within the pair.
    typical: float
    error: float
    # All calls together, which a rare slow one moves.
    total: float


def values(pair: Pair, less_waits: bool) -> tuple[Floats, Floats]:
    base, head = np.asarray(pair.base), np.asarray(pair.head)
    if less_waits and pair.base_waits:
        return base - np.asarray(pair.base_waits), head - np.asarray(pair.head_waits)
    return base, head


def discounts_waits(pairs: Sequence[Pair]) -> bool:
    """Waiting for a core is a neighbour's doing only if the case can also run with none.

    A case that always waits is handing its core to a process that works for it.
    """
    return any(pair.cpu_bound for pair in pairs)


def read_pair(pair: Pair, less_waits: bool | None = None, scale: float | None = None) -> Reading:
    base, head = values(pair, pair.cpu_bound if less_waits is None else less_waits)
    if scale is None and min(base.min(), head.min()) <= 0:
        scale = float(max(abs(base).max(), abs(head).max())) or 1.0
    if scale:
        changes = (head - base) / scale
        total = float(changes.mean())
    else:
        changes = np.log(head) - np.log(base)
        total = math.log(head.mean()) - math.log(base.mean())
    typical, error = trimmed_mean(changes)
    return Reading(pair.round, pair.calls * len(base), typical, error, total)


def trimmed_mean(samples: Floats) -> tuple[float, float]:
    """The mean of the middle half, and its standard error after Tukey and McLaughlin."""
    count = len(samples)
    cut = int(count * _TRIM)
    kept = np.sort(samples)[cut : count - cut]
    if len(kept) < 2:
        return float(kept[0]), 0.0
    spread = np.clip(samples, kept[0], kept[-1]).var() * count
    return float(kept.mean()), math.sqrt(spread / (len(kept) * (len(kept) - 1)))
