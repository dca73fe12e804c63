"""Boils one pair of processes down to one number: the pair is the unit of evidence."""

import math
import operator
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from asvbot.model import Pair
from asvbot.stats.trimming import trimmed_mean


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
    less_waits: bool
    scale: float | None


def values(pair: Pair, less_waits: bool) -> tuple[Sequence[float], Sequence[float]]:
    if not (less_waits and pair.base_waits):
        return pair.base, pair.head
    base = list(map(operator.sub, pair.base, pair.base_waits))
    return base, list(map(operator.sub, pair.head, pair.head_waits))


def discounts_waits(pairs: Sequence[Pair]) -> bool:
    """Waiting for a core is a neighbour's doing only if the case can also run with none.

    A case that always waits is handing its core to a process that works for it.
    """
    return any(pair.cpu_bound for pair in pairs)


def per_process(
    pairs: Sequence[Pair], centre: Callable[[Sequence[float]], float] = statistics.median
) -> tuple[list[float], list[float]]:
    """One figure for each of base's processes, and for each of head's."""
    less_waits = discounts_waits(pairs)
    sides = [values(pair, less_waits) for pair in pairs]
    return [centre(base) for base, _ in sides], [centre(head) for _, head in sides]


def scale_of(pairs: Sequence[Pair]) -> float | None:
    """What differences are relative to, when a value of 0 or less rules out ratios."""
    if all(min(pair.base) > 0 and min(pair.head) > 0 for pair in pairs):
        return None
    base = statistics.fmean(abs(value) for pair in pairs for value in pair.base)
    head = statistics.fmean(abs(value) for pair in pairs for value in pair.head)
    return base or head or 1.0


def read_pairs(pairs: Sequence[Pair], earlier: Sequence[Reading] = ()) -> list[Reading]:
    """`earlier` has the readings of the first pairs, which stand unless the rules have changed."""
    rules = discounts_waits(pairs), scale_of(pairs)
    kept = list(earlier) if earlier and (earlier[0].less_waits, earlier[0].scale) == rules else []
    return kept + [_read(pair, *rules) for pair in pairs[len(kept) :]]


def _read(pair: Pair, less_waits: bool, scale: float | None) -> Reading:
    base, head = values(pair, less_waits)
    if scale:
        changes = [(after - before) / scale for before, after in zip(base, head, strict=True)]
        total = statistics.fmean(changes)
    else:
        changes = list(map(_log_ratio, head, base))
        total = _log_ratio(sum(head), sum(base))
    typical, error = trimmed_mean(changes, cut=len(changes) // 4)
    return Reading(pair.round, pair.calls * len(base), typical, error, total, less_waits, scale)


def _log_ratio(head: float, base: float) -> float:
    # Rounding can take a sample that is nearly all waiting down to 0.
    return math.log(max(head, 1e-300)) - math.log(max(base, 1e-300))
