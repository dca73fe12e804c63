"""Finds where a slowdown enters a row of commits or packages, with few measurements."""

from collections.abc import Callable
from dataclasses import dataclass

# Of the whole slowdown. Noise would make up a smaller part.
LEAST_SHARE = 0.2


@dataclass(frozen=True)
class Step:
    good: int
    bad: int
    share: float

    @property
    def is_range(self) -> bool:
        return self.bad - self.good > 1


def steps(count: int, share_at: Callable[[int], float | None], last: float = 1.0) -> list[Step]:
    """Position 0 has none of the slowdown, and position `count` has the share `last`.

    `share_at` gives None where it cannot tell. That leaves a range, as a slow growth does.
    """
    shares: dict[int, float | None] = {}

    def within(good: int, low: float, bad: int, high: float) -> list[Step]:
        if high - low < LEAST_SHARE:
            return []
        for at in sorted(range(good + 1, bad), key=lambda at: abs(2 * at - good - bad)):
            if at not in shares:
                shares[at] = share_at(at)
            if (share := shares[at]) is not None:
                # A cost that comes and goes again is not the one that head has.
                share = min(max(share, low), high)
                if found := within(good, low, at, share) + within(at, share, bad, high):
                    return found
                break
        return [Step(good, bad, high - low)]

    found: list[Step] = []
    for step in within(0, 0.0, count, last):
        if found and found[-1].bad == step.good and found[-1].is_range and step.is_range:
            step = Step(found[-1].good, step.bad, found.pop().share + step.share)
        found.append(step)
    return found
