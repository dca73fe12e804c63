"""False alarms, detection and coverage, on seeded timings."""

import statistics

import pytest

from asvbot.model import Verdict
from asvbot.stats import sequential
from tests.support.scripted import Machine, scripted_run

ALARMS = (Verdict.SLOWER, Verdict.FASTER)
NOISE = {
    "drift": Machine(drift=2.0, jitter=0.03, bias=0.02),
    "bursts": Machine(bursts=0.1, bias=0.02),
    "two-mode slots": Machine(slow_slots=0.4, bias=0.02),
    "per-process bias": Machine(bias=0.03),
    "two-mode processes": Machine(jitter=0.002, process_modes=0.1),
    "bias shared by a round's cases": Machine(bias=0.005, shared_bias=0.02),
}


def cries_wolf(machine):
    """Whether more than one of forty runs with no change raises an alarm."""
    alarms = 0
    for seed in range(40):
        cases, families = scripted_run(machine, seed, cases=8)
        alarms += any(row.verdict in ALARMS for row in cases + families)
        if alarms > 1:
            return True
    return False


@pytest.mark.parametrize("noise", NOISE)
def test_no_change_raises_no_alarm(noise):
    assert not cries_wolf(NOISE[noise])


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.slow
def test_the_same_timings_raise_alarms_once_the_error_control_is_gone(noise, monkeypatch):
    def plain_interval(series, threshold, risk, confirmed=0):
        now = series.estimate
        return abs(now.mean) > max(threshold, now.half_width)

    monkeypatch.setattr(sequential.Series, "is_alarming", plain_interval)
    assert cries_wolf(NOISE[noise])


def test_processes_that_agree_by_luck_of_their_modes_are_not_believed():
    agreeing = [sequential.Series([0.1] * pairs, [1e-6] * pairs) for pairs in (6, 7)]
    assert [series.is_alarming(0.02, 0.008 / 30) for series in agreeing] == [False, True]


def test_more_cases_need_more_evidence():
    series = sequential.Series([0.05 + 0.015 * (-1) ** n for n in range(10)], [0.0] * 10)
    assert series.is_alarming(0.02, 0.008 / 10)
    assert not series.is_alarming(0.02, 0.008 / 10_000)


@pytest.mark.parametrize(("change", "share"), [(1.05, 0.98), (1.03, 0.85), (0.95, 0.98)])
def test_real_changes_are_found(change, share):
    machine = Machine(bias=0.01, bursts=0.02, drift=0.5)
    right = Verdict.SLOWER if change > 1 else Verdict.FASTER
    runs = [
        scripted_run(machine, s, cost=lambda i, _: change if i < 5 else 1)[0] for s in range(10, 20)
    ]
    assert statistics.fmean(c.verdict is right for cases in runs for c in cases[:5]) >= share
    assert not any(case.verdict in ALARMS for cases in runs for case in cases[5:])


@pytest.mark.parametrize("bias", [0.003, 0.01, 0.02])
@pytest.mark.parametrize("true", [(1, 1, 1), (1, 1.03, 1.05)])
def test_intervals_cover_the_true_ratio(bias, true):
    runs = [scripted_run(Machine(bias=bias), s, 30, lambda i, _: true[i % 3])[0] for s in range(12)]
    covered = [
        case.interval[0] <= true[i % 3] <= case.interval[1]
        for cases in runs
        for i, case in enumerate(cases)
    ]
    assert statistics.fmean(covered) >= 0.93


def test_the_margin_is_narrower_on_the_worse_side():
    rising = sequential.Series([0.015 + 0.012 * (-1) ** n for n in range(8)], [0.0] * 8)
    assert not rising.is_unchanged(0.02)
    assert sequential.Series([-change for change in rising.changes], [0.0] * 8).is_unchanged(0.02)


def test_a_change_under_the_threshold_is_no_alarm_however_certain():
    cases, _ = scripted_run(Machine(jitter=0.001), 0, cases=2, cost=lambda *_: 1.015)
    assert [case.verdict for case in cases] == [Verdict.UNCHANGED] * 2


def test_settled_cases_stop_and_the_doubtful_get_the_time():
    cases, _ = scripted_run(Machine(jitter=0.002), 0, cost=lambda i, _: 1.1 if i == 0 else 1)
    assert [len(case.pairs) for case in cases] == [7] + [6] * 19


def test_hopeless_noise_ends_early_as_inconclusive():
    cases, _ = scripted_run(Machine(bias=0.3), 0, cases=4)
    assert {case.verdict for case in cases} == {Verdict.INCONCLUSIVE}
    assert statistics.median(len(case.pairs) for case in cases) < sequential.MOST_PAIRS / 2


def test_a_rare_slow_call_is_found_though_the_median_is_the_same():
    def every_fortieth(case, call):
        return 21 if case == 0 and call % 40 == 0 else 1

    (slow, *others), _ = scripted_run(Machine(bias=0.005), 0, cost=every_fortieth)
    assert slow.verdict is Verdict.SLOWER
    assert [finding.kind for finding in slow.findings] == ["rare-slow-calls"]
    assert 1.25 < slow.ratio < 1.55
    assert {case.verdict for case in others} == {Verdict.UNCHANGED}


def test_a_quicker_typical_call_is_not_praised_when_rare_calls_cost_more():
    def cost(case, call):
        return 21 if call % 40 == 0 else 0.9

    (case,), _ = scripted_run(Machine(), 0, cases=1, cost=cost)
    assert case.verdict is Verdict.SLOWER


def test_a_small_shift_in_every_case_is_one_finding():
    cases, (family,) = scripted_run(Machine(bias=0.004), 0, cases=40, cost=lambda *_: 1.014)
    assert (family.verdict, family.module, family.cases) == (Verdict.SLOWER, "", 40)
    assert family.interval[0] < 1.014 < family.interval[1]
    assert sum(case.verdict is Verdict.UNCHANGED for case in cases) >= 38


def test_a_few_large_changes_are_not_a_family():
    _, families = scripted_run(Machine(), 0, cost=lambda i, _: 3 if i < 6 else 1)
    assert families == []


@pytest.mark.parametrize(
    ("usual", "extra", "period"), [(0.012, 0.18, 5), (0, 0.15, 5), (0, 0.9, 30)]
)
def test_unchanged_bounds_the_mean(usual, extra, period):
    def cost(case, call):
        return 1 + usual + extra * (call % period == 0)

    runs = [scripted_run(Machine(bias=0.005), seed, cost=cost)[0] for seed in range(4)]
    assert statistics.fmean(c.verdict is Verdict.UNCHANGED for cases in runs for c in cases) <= 0.05


@pytest.mark.parametrize(("rate", "least"), [(0.5, 0.95), (0.3, 0.7)])
def test_failures_in_some_of_heads_processes_are_told_from_chance(rate, least):
    cases = [c for seed in range(4) for c in scripted_run(Machine(failures=rate), seed)[0]]
    assert statistics.fmean(case.is_worse for case in cases) >= least
