import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mstats

from asvbot.model import Case, Pair, Verdict
from asvbot.stats.trimming import trimmed_mean
from asvbot.stats.verdicts import apply, judge


def judged(pairs, **fields):
    case = Case(name="suite.track_it", pairs=pairs, **fields)
    return apply(case, judge(case, cases_in_run=1))


def steady(base, head, **fields):
    return [Pair(round=n, base=[base], head=[head], **fields) for n in range(6)]


@pytest.mark.parametrize(
    ("base", "head", "upward", "verdict", "ratio"),
    [
        (10, 20, False, "slower", 2),
        (10, 20, True, "faster", 2),
        (20, 10, True, "slower", 0.5),
        (0, 0, False, "unchanged", None),
        (0, 3, False, "slower", None),
        (3, 0, False, "faster", None),
        (3, 0, True, "slower", None),
        (-10, -5, False, "slower", None),
        (-10, -10.01, False, "unchanged", None),
        (-1, 1, True, "faster", None),
    ],
)
def test_tracked_values(base, head, upward, verdict, ratio):
    case = judged(steady(base, head), unit="things", higher_is_better=upward)
    assert (case.verdict, case.ratio) == (verdict, pytest.approx(ratio))
    assert (case.base, case.head) == pytest.approx((base, head))


def test_too_few_pairs_are_never_unchanged():
    assert judged(steady(1, 1)[:2]).verdict is Verdict.INCONCLUSIVE


def test_waiting_for_a_core_is_discounted_only_for_a_case_that_can_run_without_waiting():
    waits = {"base_waits": [0.0], "head_waits": [1.0]}
    assert judged(steady(1, 2, cpu_bound=True, **waits)).verdict is Verdict.UNCHANGED
    assert judged(steady(1, 2, cpu_bound=False, **waits)).verdict is Verdict.SLOWER


def test_the_trimmed_mean_agrees_with_scipy():
    samples = [0.3, -1.0, 0.1, 9.0, 0.25, 0.4, -0.2, 0.0, 0.15, 0.5]
    mean, error = trimmed_mean(samples, 2)
    assert mean == pytest.approx(mstats.trimmed_mean(samples, (0.2, 0.2)))
    # SciPy divides by other degrees of freedom.
    assert error == pytest.approx(mstats.trimmed_stde(samples, (0.2, 0.2)), rel=0.05)


values = st.floats(-1e30, 1e30, allow_subnormal=False).filter(lambda x: not 0 < abs(x) < 1e-30)


@given(st.lists(st.tuples(values, values), min_size=1, max_size=12), st.booleans())
def test_any_values_give_a_storable_and_consistent_result(samples, upward):
    pairs = [Pair(round=n, base=[a], head=[b]) for n, (a, b) in enumerate(samples)]
    case = judged(pairs, higher_is_better=upward)
    assert Case.model_validate_json(case.model_dump_json()) == case
    if case.ratio and case.verdict in (Verdict.SLOWER, Verdict.FASTER):
        assert not case.interval[0] <= 1 <= case.interval[1]
        assert abs(math.log(case.ratio)) > math.log1p(case.threshold)
