"""Every operator of the installed MXNet that no family has a row for, on derived inputs."""

from .harness.cases import benchmarks
from .harness.derived.coverage import derived_rows

globals().update(benchmarks(*derived_rows()))
