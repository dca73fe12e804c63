"""How often `asvbot history` places a small step, and names a flat series, on seeded series."""

import argparse
import math
import random
from dataclasses import dataclass

from asvbot.stats.changes import changes_in

# The step to be found, in standard deviations of the noise.
_SMALL_STEP = 5


@dataclass(frozen=True)
class Seeded:
    noise: float
    commits: list[int]
    values: list[float]
    # The first commit of each level that is one small step from the level before.
    small_steps: list[int]


def seeded(seed: int, is_flat: bool) -> Seeded:
    """Up to one result in twenty is a spike, and up to a third of the commits have none."""
    rng = random.Random(seed)
    noise, spikes, gaps = rng.choice([0.003, 0.01, 0.03]), rng.uniform(0, 0.05), rng.uniform(0, 0.3)
    series, level, commit = Seeded(noise, [], [], []), 1e-3, 0
    for plateau in range(rng.randint(2, 6)):
        if plateau and not is_flat:
            size = rng.choice([_SMALL_STEP * noise] * 4 + [20 * noise, math.log(10)])
            level *= math.exp(rng.choice([-size, size]))
            series.small_steps.extend([len(series.values)] * (size == _SMALL_STEP * noise))
        for _ in range(rng.randint(15, 60)):
            commit += 1 + (rng.random() < gaps) * rng.randint(1, 5)
            spike = rng.choice([1 + 6 * noise, 1.5, 10, 0.7]) if rng.random() < spikes else 1
            series.commits.append(commit)
            series.values.append(level * spike * math.exp(rng.gauss(0, noise)))
    return series


@dataclass
class Score:
    steps: int = 0
    placed: int = 0
    flat_named: int = 0


def score(count: int) -> Score:
    """The threshold is the noise itself, so that only the detector holds alarms back."""
    total = Score()
    for seed in range(count):
        series, flat = seeded(seed, is_flat=False), seeded(seed, is_flat=True)
        found = [c.bad for c in changes_in(series.values, series.noise, False) if not c.is_drift]
        total.steps += len(series.small_steps)
        total.placed += sum(any(abs(at - step) <= 1 for at in found) for step in series.small_steps)
        total.flat_named += bool(changes_in(flat.values, flat.noise, False))
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m steps", description=__doc__)
    parser.add_argument("--series", type=int, default=2000)
    count = parser.parse_args().series
    total = score(count)
    print(f"placed within one result: {total.placed} of {total.steps} steps")
    print(f"named: {total.flat_named} of {count} flat series")
