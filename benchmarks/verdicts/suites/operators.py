from collections.abc import Callable
from typing import Any

from mxnet import nd

from ._units import repeating

_MATRIX, _IMAGE, _FILTERS = nd.ones((64, 64)), nd.ones((1, 8, 16, 16)), nd.ones((8, 8, 3, 3))


def _waiting(name: str, operator: Callable[[], Any]) -> Callable[[], None]:
    return repeating(name, lambda: operator().wait_to_read())


time_relu = _waiting("relu", lambda: nd.relu(_MATRIX))
time_softmax = _waiting("softmax", lambda: nd.softmax(_MATRIX))
time_norm = _waiting("norm", lambda: nd.norm(_MATRIX))
time_dense = _waiting("dense", lambda: nd.dot(_MATRIX, _MATRIX))
time_convolution = _waiting(
    "convolution",
    lambda: nd.Convolution(_IMAGE, _FILTERS, kernel=(3, 3), num_filter=8, no_bias=True),
)
