"""Turns rows of operators into asv benchmarks, one case for each backend.

The names below are public: docs/kernels.md and docs/operators.md show how a project uses them.
"""

from .backends import Backend
from .cases import benchmarks
from .operator import Operator, moved, uniform

__all__ = ["Backend", "Operator", "benchmarks", "moved", "uniform"]
