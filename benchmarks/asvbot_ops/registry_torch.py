"""Every operator of the installed PyTorch that no family has a row for, on derived inputs."""

from .harness.cases import benchmarks
from .harness.derived.from_torch.rows import coverage

globals().update(benchmarks(*coverage().derived.values()))
