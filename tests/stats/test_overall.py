"""The overall figure's interval, on seeded timings."""

import math
import random
import statistics

import pytest

from asvbot.model import Case, Pair
from asvbot.stats.overall import overall
from asvbot.stats.verdicts import apply, judge
from tests.support.reports import case


def run(rng, shared, count):
    """Each case is sampled until it has its verdict, in rounds that bias all their cases alike."""
    luck = [rng.gauss(0, shared) for _ in range(32)]
    truths, cases = [rng.choice([0, 0, 0.005, 0.3, -0.1]) for _ in range(count)], []
    for at, truth in enumerate(truths):
        own, noise, forks = Case(name=f"m{at % 2}.t{at}"), rng.choice([0.002, 0.02]), 1 + at % 2
        for number in range(16):
            heads = (math.exp(truth + luck[number] + rng.gauss(0, noise)) for _ in range(forks))
            pairs = (Pair(round=number, base=[1] * 4, head=[head] * 4) for head in heads)
            own = own.model_copy(update={"pairs": (*own.pairs, *pairs)})
            if len(own.pairs) >= 6 and not (judgement := judge(own, count)).is_open:
                break
        cases.append(apply(own, judgement))
    return cases, math.exp(statistics.fmean(truths))


@pytest.mark.parametrize(("shared", "count"), [(0, 8), (0.01, 8), (0.004, 2)])
def test_the_interval_covers_the_truth_19_times_in_20(shared, count):
    rng, covered, widths = random.Random(count), 0, []
    for _ in range(200):
        cases, truth = run(rng, shared, count)
        low, high = overall(cases)[0].interval
        covered += low <= truth <= high
        widths.append(high / low)
    print(covered)
    assert covered >= 188 and statistics.median(widths) < 1.04


def test_it_has_timed_cases_alone_and_a_part_for_each_module_and_backend():
    def timed(name, ratio, backend, verdict, **more):
        pairs = tuple(Pair(round=n, base=[1], head=[ratio]) for n in range(3))
        return case(name, verdict, ratio, params={"backend": backend}, pairs=pairs, **more)

    found = overall(
        [
            timed("a.x", 8, "cub", "slower"),
            timed("a.x", 0.5, "cupy", "faster"),
            timed("b.y", 2, "cub", "slower"),
            timed("b.bytes", 9, "cub", "slower", unit="bytes"),
            timed("b.moved", 9, "cub", "unaffected"),
        ]
    )
    assert [(e.module, e.backend, round(e.ratio, 6), e.slower, e.faster) for e in found] == [
        ("", "", 2, 2, 1),
        ("a", "", 2, 1, 1),
        ("b", "", 2, 1, 0),
        ("", "cub", 4, 2, 0),
        ("", "cupy", 0.5, 0, 1),
    ]
