"""A unit of work is a hundredth of an array, from one that fits in L2 to one that outgrows L3."""

import numpy as np
from work import UNITS

from ._units import named

_POOL = np.ones(110 * 80_000)
_PLACES = np.random.default_rng(0).integers(0, 4_000_000, 110 * 2_000)


def _part(name: str, per_unit: int, start: int = 0) -> np.ndarray:
    return _POOL[start : start + UNITS[name] * per_unit]


_CACHED, _STREAMED = _part("cached", 500), _part("stream", 80_000)
_FILLED = _part("fill", 10_000)
_SOURCE, _TARGET = _part("copy", 20_000), _part("copy", 20_000, start=4_000_000)
_GATHERED = _PLACES[: UNITS["gather"] * 2_000]
_OUT = np.empty(len(_GATHERED))

time_cached = named("cached", lambda: _CACHED.sum())
time_fill = named("fill", lambda: _FILLED.fill(1))
time_copy = named("copy", lambda: np.copyto(_TARGET, _SOURCE))
time_gather = named("gather", lambda: _POOL.take(_GATHERED, out=_OUT, mode="clip"))
time_stream = named("stream", lambda: _STREAMED.sum())
