"""One row of the catalogue."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Mapping, Sequence, Tuple

import numpy as np

Shape = Tuple[int, ...]
Arrays = Sequence[Any]


def uniform(*shape: int, low: float = -1.0, high: float = 1.0) -> Any:
    """The same values in every process, far from denormals and infinities."""
    return np.random.default_rng(shape).uniform(low, high, shape).astype("float32")


def one_input(shape: Shape, **_variant: Any) -> Arrays:
    return [uniform(*shape)]


@dataclass(frozen=True)
class Operator:
    """Each function takes the row's variant, such as `axis`, as keyword arguments."""

    name: str
    # (mx.nd, *inputs) -> output
    mxnet: Callable[..., Any]
    # (*inputs) -> the same output, as the reference
    numpy: Callable[..., Any]
    # The first input's shape in the quick size, and the one that the full size adds.
    quick: Shape = (512, 512)
    full: Shape = (4096, 4096)
    # shape -> NumPy arrays
    inputs: Callable[..., Arrays] = one_input
    variants: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # The positions of the inputs that have a gradient. With none there is no backward case.
    gradients: Sequence[int] = (0,)
    # Replaces `mxnet` with MKLDNN off, for an operator that is broken there.
    fallback: Callable[..., Any] | None = None
