"""Several pairs from the same parents save imports, and those parents' luck still counts once."""

import statistics

import pytest

from asvbot.model import Verdict
from asvbot.stats import sequential
from tests.support.scripted import Machine, scripted_run


def rounds_of(case):
    return len({pair.round for pair in case.pairs})


@pytest.mark.parametrize(
    ("loss", "verdict", "rounds"), [(1, "unchanged", 3), (1.5, "slower", 3), (1.15, "slower", 4)]
)
def test_costly_parents_are_few(loss, verdict, rounds):
    machine = Machine(bias=0.003, costly_parents=True)
    (case,), _ = scripted_run(machine, 0, cases=1, cost=lambda *_: loss)
    assert (case.verdict, rounds_of(case)) == (verdict, rounds)


def test_a_small_alarm_needs_six_rounds():
    machine = Machine(bias=0.003, costly_parents=True)
    (case,), _ = scripted_run(machine, 0, cases=1, cost=lambda *_: 1.05)
    assert (case.verdict, rounds_of(case)) == ("slower", 6)


def false_alarms():
    machine = Machine(bias=0.003, parents_bias=0.025, costly_parents=True)
    runs = (scripted_run(machine, seed)[0] for seed in range(30))
    return sum(any(case.verdict.is_alarm for case in cases) for cases in runs)


@pytest.mark.slow
def test_the_parents_luck_is_no_alarm(monkeypatch):
    assert false_alarms() <= 1
    monkeypatch.setattr(sequential.Series, "by_round", property(lambda series: series))
    assert false_alarms() > 5


@pytest.mark.slow
@pytest.mark.parametrize("spread", [0.005, 0.01, 0.02])
def test_the_parents_luck_hides_no_loss(spread):
    machine = Machine(bias=0.007, parents_bias=spread, costly_parents=True)
    runs = (scripted_run(machine, seed, cost=lambda *_: 1.03)[0] for seed in range(10))
    assert statistics.fmean(c.verdict is Verdict.UNCHANGED for cases in runs for c in cases) <= 0.05


@pytest.mark.slow
def test_a_shift_across_many_cases_is_still_found():
    _, families = scripted_run(Machine(bias=0.003, costly_parents=True), 0, cost=lambda *_: 1.014)
    assert [family.verdict for family in families] == ["slower"]
