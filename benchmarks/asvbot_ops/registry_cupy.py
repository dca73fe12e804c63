"""Every ufunc of the installed CuPy, and every routine that can reach CUB, on derived inputs."""

from .harness.cases import benchmarks
from .harness.derived.from_cupy import coverage

globals().update(benchmarks(*coverage().derived.values()))
