"""Descriptions of inputs, which cost nothing until a case makes them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from ..operator import Shape, Sparse, dense, drawn, uniform


@dataclass(frozen=True)
class Input:
    shape: Shape
    # From the input's position, so that two of one shape differ.
    make: Callable[[int], Any]


def real(*shape: int, low: float = 0.1, high: float = 0.9, dtype: str = "float32") -> Input:
    """The default range is inside the domain of nearly every function."""
    return _drawn(shape, low, high, lambda x: x.astype(dtype))


def whole(*shape: int, below: int, start: int = 0, dtype: str = "float32") -> Input:
    return _drawn(shape, start, below - 0.01, lambda x: np.floor(x).astype(dtype))


def _drawn(shape: Shape, low: float, high: float, change: Callable[[Any], Any]) -> Input:
    return Input(shape, lambda seed: drawn(shape, change, low=low, high=high, seed=seed))


def exactly(values: Any, dtype: str = "float32") -> Input:
    return Input(np.shape(values), lambda _: np.array(values, dtype))


def changed(source: Input, change: Callable[[Any], Any]) -> Input:
    return Input(source.shape, lambda seed: change(dense(source.make(seed))))


def well_conditioned(*batch: int, side: int = 48) -> Input:
    """Symmetric and positive definite, so that every factorisation takes it."""

    def lift(x: Any) -> Any:
        return ((x + x.swapaxes(-1, -2)) / side + np.eye(side)).astype("float32")

    return changed(real(*batch, side, side), lift)


def thinned(array: Any, storage: str, density: float = 0.05) -> Sparse:
    keep = array.shape if storage == "csr" else (len(array), *[1] * (array.ndim - 1))
    return Sparse(array * (uniform(*keep, low=0, high=1, seed=9) < density), storage)


def sparse(source: Input, storage: str) -> Input:
    return changed(source, lambda array: thinned(array, storage))


def boxes(*batch: int, scale: float = 1.0, first: float | None = None) -> Input:
    """Corners, as left, top, right and bottom, after a column that holds `first`."""

    def corners(x: Any) -> Any:
        lead = [] if first is None else [np.full((*batch, 1), first)]
        sides = [x[..., :2] / 2 * scale, (x[..., :2] + x[..., 2:]) / 2 * scale]
        return np.concatenate([*lead, *sides], axis=-1).astype("float32")

    return Input((*batch, 4 + (first is not None)), changed(real(*batch, 4), corners).make)


class Rule:
    """One operator's inputs and parameters. `gradients` is by default its first input.

    The parameter `out` is "same" to write into the first input, or "like" for a copy of it.
    """

    def __init__(
        self, *inputs: Input, gradients: tuple[int, ...] | None = None, **params: Any
    ) -> None:
        self.inputs, self.gradients, self.params = inputs, gradients, params


SIDE = 192
MATRIX, VECTOR = real(SIDE, SIDE), real(SIDE * SIDE)
IMAGES, CHANNELS = real(2, 16, 32, 32), real(16)
