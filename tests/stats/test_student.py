import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import stdtrit

from asvbot.stats.student import t_quantile


@settings(max_examples=1000)
@given(st.integers(1, 30) | st.integers(1, 100_000), st.floats(-15, -0.05))
def test_it_agrees_with_scipy(degrees, exponent):
    risk = 10**exponent
    assert t_quantile(degrees, risk) == pytest.approx(-stdtrit(degrees, risk / 2), rel=1e-7)
