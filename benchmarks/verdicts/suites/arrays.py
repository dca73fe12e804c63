import numpy as np

from ._units import repeating

_SMALL, _LARGE = np.linspace(1, 2, 64), np.random.default_rng(0).random(4096)
_OUT = np.empty_like(_LARGE)

time_add = repeating("add", lambda: _SMALL + _SMALL)
time_sum = repeating("sum", _LARGE.sum)
time_sqrt = repeating("sqrt", lambda: np.sqrt(_LARGE, out=_OUT))
time_cumsum = repeating("cumsum", lambda: np.cumsum(_LARGE, out=_OUT))
time_sort = repeating("sort", lambda: np.sort(_LARGE[:2048]))
