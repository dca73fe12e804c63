"""Divides a noisy series into levels and slopes. All values here are logarithms."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
# From the size of a step to the results that a level beside it needs.
Shortest = Callable[[float], int]

SHORTEST_LEVEL, _SHORTEST_SLOPE = 3, 12
# Noise is measured over this many results around each, since it changes with the code.
_NOISE_WINDOW = 41
# A spike is this many standard deviations out, and two levels this many standard errors apart.
_SPIKE, _APART = 3.0, 4.5
# That spikes alone come in a run long enough to pass for a level.
_RISK_OF_A_RUN = 0.005
# In variances: how much worse than its levels a line may fit, for each further step it saves.
_SLOPE_ALLOWANCE = 8
# A result has reached its level once it is within this part of the step, or within the noise.
_NEAR_ENOUGH = 0.1
# The part of a step that the results at the two ends of its range may fail to show.
_MOST_OUTSIDE = 0.3


@dataclass(frozen=True)
class Move:
    """A step or a slope, from the position `good` to `bad`."""

    good: int
    bad: int
    before: float
    after: float
    # Its standard deviation, nearby.
    noise: float
    is_step: bool = False


def moves_in(logs: Values, least_noise: float) -> Iterator[Move]:
    spread = np.maximum(_local_noise(logs), least_noise)
    shortest, calm = _without_spikes(logs, spread)
    starts = _pruned(_partition(calm, spread), logs, calm, shortest)
    pieces = list(_pieces(calm, spread, starts))
    errors = calm - np.concatenate([fit for _, fit in pieces])

    # For the step before each piece: how many results on each side of it are in its range.
    extents, is_settled = [(0, 0)], np.ones(len(logs), bool)
    for (since, earlier), (start, fit) in itertools.pairwise(pieces):
        before, after = (logs[since:start] - earlier)[::-1], logs[start : start + len(fit)] - fit
        extents.append(_extent(before, after, fit[0] - earlier[-1], spread[start]))
        is_settled[start - extents[-1][0] : start + extents[-1][1]] = False

    def noise_in(start: int, end: int) -> float:
        settled = errors[start:end][is_settled[start:end]]
        return float(max(settled.std() if len(settled) else 0, 0.8 * np.median(spread[start:end])))

    for at, ((start, fit), (left, reached)) in enumerate(zip(pieces, extents, strict=True)):
        end = start + len(fit)
        if at:
            since, earlier = pieces[at - 1]
            ends = start - 1 - left, start + reached
            yield Move(*ends, earlier[-1 - left], fit[reached], noise_in(since, end), is_step=True)
        if fit[reached] != fit[-1]:
            yield Move(start + reached, end - 1, fit[reached], fit[-1], noise_in(start, end))


def _extent(before: Values, after: Values, step: float, noise: float) -> tuple[int, int]:
    """How many results on each side are still on the way, and so belong in a step's range.

    `before` and `after` are the results less their levels, from the step outwards.
    """
    short, ends = (before * np.sign(step), -after * np.sign(step)), [0, 0]
    near = max(_NEAR_ENOUGH * abs(step), 2 * noise)
    while True:
        gaps = [side[at] if at + 1 < len(side) else 0 for side, at in zip(short, ends, strict=True)]
        if max(gaps) <= near and sum(gaps) <= _MOST_OUTSIDE * abs(step):
            return ends[0], ends[1]
        ends[int(gaps[1] > gaps[0])] += 1


def _running_median(values: Values, width: int) -> Values:
    """Near either end, of the first or the last whole window."""
    width = min(width, len(values))
    middle = np.median(np.lib.stride_tricks.sliding_window_view(values, width), axis=1)
    return np.pad(middle, (width // 2, (width - 1) // 2), mode="edge")


def _local_noise(logs: Values) -> Values:
    """The median gap between two draws of normal noise is 0.954 standard deviations."""
    gaps = _running_median(np.abs(np.diff(logs)), _NOISE_WINDOW) / 0.954
    return np.append(gaps, gaps[-1])


def _without_spikes(logs: Values, spread: Values) -> tuple[Shortest, Values]:
    """The more spikes of about its size a series has, the longer a level must last."""

    def calmed(shortest: int) -> Values:
        usual = _running_median(logs, 2 * shortest - 1)
        return np.where(np.abs(logs - usual) > _SPIKE * spread, usual, logs)

    spikes = logs - (calm := calmed(SHORTEST_LEVEL))

    def shortest(size: float) -> int:
        share = max(np.mean(spikes > size / 2), np.mean(spikes < -size / 2))
        run = math.ceil(math.log(_RISK_OF_A_RUN / len(logs), share)) if share else 0
        return max(SHORTEST_LEVEL, run)

    calmer = calmed(shortest(0))
    for at in np.flatnonzero(calmer != calm):
        if shortest(abs(logs[at] - calmer[at])) > SHORTEST_LEVEL:
            calm[at] = calmer[at]
    return shortest, calm


def _partition(logs: Values, spread: Values) -> list[int]:
    """Where each level starts, and the last ends: optimal partitioning, by weighted least squares.

    ruptures does the same, but needs SciPy, and does not install on Python 3.14.
    """
    count, weights = len(logs), spread**-2
    penalty, weighted = 2 * (3 + math.log(count)), weights * (logs - logs[0])
    best, last_start = np.zeros(count + 1), [0] * (count + 1)
    for end in range(1, count + 1):
        sums, totals = (np.cumsum(each[:end][::-1])[::-1] for each in (weighted, weights))
        gains = best[:end] + sums**2 / totals - penalty
        last_start[end] = int(gains.argmax())
        best[end] = gains[last_start[end]]
    starts = [count]
    while starts[-1]:
        starts.append(last_start[starts[-1]])
    return starts[::-1]


def _pruned(starts: list[int], logs: Values, calm: Values, shortest: Shortest) -> list[int]:
    """Without levels that are too short, or that a series with two speeds would show by chance."""
    gaps = np.abs(np.diff(logs))

    @functools.cache
    def strength(start: int, middle: int, end: int) -> float:
        low, high = sorted(np.median(side) for side in (calm[start:middle], calm[middle:end]))
        size, lengths = high - low, (middle - start, end - middle)
        # A spike counts, but for no more than the step itself.
        held = np.clip(logs, low - size / 2, high + size / 2)
        step = min(size, abs(held[middle:end].mean() - held[start:middle].mean()))
        nearby = np.r_[gaps[: middle - 1][-_NOISE_WINDOW:], gaps[middle:][:_NOISE_WINDOW]]
        variance = np.mean(np.minimum(nearby, size) ** 2) / 2 * sum(1 / n for n in lengths)
        errors = step / math.sqrt(variance or 1e-300)
        return float(errors if min(lengths) >= shortest(size) else -1 / (1 + size))

    kept = list(starts)
    while len(kept) > 2:
        least, at = min((strength(*kept[at - 1 : at + 2]), at) for at in range(1, len(kept) - 1))
        if least >= _APART:
            break
        del kept[at]
    return kept


def _pieces(logs: Values, spread: Values, starts: list[int]) -> Iterator[tuple[int, Values]]:
    """Each one's start and fitted values. Levels are one slope where a line fits them as well."""
    levels = [logs[start:end] for start, end in itertools.pairwise(starts)]
    flat = np.concatenate([np.full(len(level), level.mean()) for level in levels])
    rises = np.diff([level.mean() for level in levels]) > 0

    def line(first: int, last: int) -> Values | None:
        at = np.arange(starts[first], starts[last + 1])
        fit = np.polyval(np.polyfit(at, logs[at], 1), at).astype(np.float64)
        misfit = np.sum(((logs[at] - fit) ** 2 - (logs[at] - flat[at]) ** 2) / spread[at] ** 2)
        fits = len(at) >= _SHORTEST_SLOPE and misfit < _SLOPE_ALLOWANCE * (last - first - 0.8)
        return fit if fits else None

    first = 0
    while first < len(levels):
        alike = next((len(list(run)) for _, run in itertools.groupby(rises[first:])), 0)
        lines = ((last, line(first, last)) for last in range(first + alike, first, -1))
        last, fit = next((each for each in lines if each[1] is not None), (first, None))
        level = np.full(len(levels[first]), np.median(levels[first]))
        yield starts[first], level if fit is None else fit
        first = last + 1
