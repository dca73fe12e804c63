"""Each promise holds on seeded timings, and is broken once its guard is taken away."""

import math
import statistics

import pytest

from asvbot.measure.schedule import evidence, priority, rounds
from asvbot.model import Case, Pair, Verdict
from asvbot.stats import sequential, verdicts
from asvbot.stats.resolution import WRONG_ALL_CLEAR_RATE, resolution_of
from tests.support.scripted import Machine, scripted_run

pytestmark = pytest.mark.slow


def share(verdict, machine, runs=5, cases=30, of=slice(None), **script):
    results = [scripted_run(machine, seed, cases, **script)[0][of] for seed in range(runs)]
    return statistics.fmean(case.verdict is verdict for each in results for case in each)


def a_steady_loss_is_no_all_clear():
    machine = Machine(jitter=0.04, bias=0.012)
    return share(Verdict.UNCHANGED, machine, cost=lambda *_: 1.03) <= WRONG_ALL_CLEAR_RATE


def a_loss_in_half_of_the_processes_is_no_all_clear():
    machine = Machine(jitter=0.002, slow_processes=0.5)
    # Too few cases for a family, whose doubt would earn them more pairs.
    return share(Verdict.UNCHANGED, machine, runs=30, cases=4) <= WRONG_ALL_CLEAR_RATE


def a_loss_in_as_few_processes_as_the_comment_names_is_no_all_clear():
    quiet, _ = scripted_run(Machine(), 0)
    machine = Machine(slow_processes=resolution_of(quiet).share_of_processes)
    # The promise is exact at that share, so this leaves room for the chance in 300 cases.
    return share(Verdict.UNCHANGED, machine, runs=10) <= WRONG_ALL_CLEAR_RATE + 0.02


def a_loss_in_every_tenth_call_is_no_all_clear():
    def cost(case, call):
        return 4.5 if call % 10 == 0 else 1

    return share(Verdict.UNCHANGED, Machine(bias=0.005), runs=2, cost=cost) <= WRONG_ALL_CLEAR_RATE


def gains_elsewhere_do_not_lower_the_bar_for_a_loss():
    pairs = [Pair(round=n, base=[1], head=[1.05 + 0.02 * (-1) ** n]) for n in range(8)]
    case = Case(name="suite.time_it", pairs=pairs)
    said = [verdicts.judge(case, 30, {other: 25}).verdict for other in ("faster", "slower")]
    return said == [Verdict.INCONCLUSIVE, Verdict.SLOWER]


def chance_failures_do_not_replace_a_verdict():
    return share(Verdict.SLOWER, Machine(failures=0.3), runs=4, cost=lambda *_: 1.5) >= 0.97


def a_short_budget_goes_to_the_cases_that_lean_worse():
    script = {"cost": lambda case, call: 1.2 if case < 5 else 1, "visits": 100}
    return share(Verdict.SLOWER, Machine(bias=0.005), of=slice(5), **script) == 1


def no_margin(patch):
    patch.setattr(sequential, "_WORSE_MARGIN", math.inf)
    patch.setattr(sequential, "MEAN_MARGIN", math.inf)


def three_pairs(patch):
    patch.setattr(sequential, "FEWEST_PAIRS", 3)


def odd_processes_trimmed(patch):
    patch.setattr(
        sequential.Series,
        "plain",
        property(lambda s: s._estimate(len(s.changes), len(s.changes) // 3)),
    )


def no_totals(patch):
    patch.setattr(verdicts, "_is_mean_in_doubt", lambda *_: False)


def any_direction(patch):
    judge = verdicts.judge

    def pooled(case, cases, confirmed):
        return judge(case, cases, dict.fromkeys(("slower", "faster"), sum(confirmed.values())))

    patch.setattr(verdicts, "judge", pooled)


def two_failures(patch):
    patch.setattr(evidence, "_FAILURES_TO_CONFIRM", 2)


def no_priority(patch):
    for module in (priority, rounds):
        patch.setattr(module, "leans_worse", lambda state: False)


PROMISES = [
    (a_steady_loss_is_no_all_clear, no_margin),
    (a_loss_in_half_of_the_processes_is_no_all_clear, three_pairs),
    (a_loss_in_as_few_processes_as_the_comment_names_is_no_all_clear, odd_processes_trimmed),
    (a_loss_in_every_tenth_call_is_no_all_clear, no_totals),
    (gains_elsewhere_do_not_lower_the_bar_for_a_loss, any_direction),
    (chance_failures_do_not_replace_a_verdict, two_failures),
    (a_short_budget_goes_to_the_cases_that_lean_worse, no_priority),
]


@pytest.mark.parametrize(("holds", "remove_its_guard"), PROMISES)
def test_a_promise_rests_on_its_guard(holds, remove_its_guard, monkeypatch):
    assert holds()
    remove_its_guard(monkeypatch)
    sequential.looks.cache_clear()
    try:
        assert not holds()
    finally:
        sequential.looks.cache_clear()
