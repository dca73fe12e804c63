"""Student's t quantile. SciPy would add over 100 MB to each job for this one function."""

import itertools
import math
from functools import cache
from statistics import NormalDist


@cache
def t_quantile(degrees_of_freedom: int, two_sided_risk: float) -> float:
    """By Newton's method on log tail against log t, which is concave, so it cannot diverge."""
    t = -NormalDist().inv_cdf(two_sided_risk / 2)
    while True:
        log_tail, slope = _log_tail(degrees_of_freedom, t)
        step = (math.log(two_sided_risk) - log_tail) / slope
        t *= math.exp(step)
        if abs(step) < 1e-8:
            return t


def _log_tail(degrees_of_freedom: int, t: float) -> tuple[float, float]:
    """The log of P(|T| > t), which is an incomplete beta function, and its slope in log t."""
    a, squared = degrees_of_freedom / 2, t * t / degrees_of_freedom
    x, log_x = 1 / (1 + squared), -math.log1p(squared)
    log_beta = math.lgamma(a) + math.lgamma(0.5) - math.lgamma(a + 0.5)
    fraction = _continued_fraction(a, 0.5, x)
    log_front = a * log_x + (math.log(squared) + log_x) / 2 - log_beta
    return log_front - math.log(a * fraction), -2 * a * fraction


def _continued_fraction(a: float, b: float, x: float) -> float:
    """The denominator of DLMF 8.17.22, by Lentz's method."""
    value, above, below = 1.0, 1.0, 0.0
    for n in itertools.count(1):
        m = n // 2
        term = (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) * x / ((a + n - 1) * (a + n))
        above, below = 1 + term / above, 1 / (1 + term * below)
        value *= above * below
        if n % 2 and abs(above * below - 1) < 1e-14:
            break
    return value
