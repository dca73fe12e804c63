"""Turns rows of operators into asv benchmarks, one case for each backend.

The names below are public: docs/operators.md shows how a project uses them.
"""

from .backends import Backend
from .cases import benchmarks
from .operator import Operator, uniform

__all__ = ["Backend", "Operator", "benchmarks", "uniform"]
