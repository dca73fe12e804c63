"""The rows of `registry_torch`, with inputs that are large enough for a card."""

from .harness.cases import benchmarks
from .harness.derived.from_torch.rows import coverage

globals().update(benchmarks(*coverage(on_gpu=True).derived.values()))
