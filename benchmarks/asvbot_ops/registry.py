"""Every operator of the installed MXNet that no family has a row for, on derived inputs."""

from .harness.cases import benchmarks
from .harness.derived.from_mxnet.rows import coverage

globals().update(benchmarks(*coverage().derived.values()))
