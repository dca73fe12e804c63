"""Activations. The softmaxes run over the last axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator


def _log_softmax(x: Any) -> Any:
    shifted = x - x.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


globals().update(
    benchmarks(
        # `nd.relu` never reaches MKLDNN; Gluon's layers call `Activation`, which does.
        Operator(
            "relu",
            mxnet=lambda nd, x: nd.Activation(x, act_type="relu"),
            numpy=lambda x: np.maximum(x, 0),
        ),
        Operator("softmax", mxnet=lambda nd, x: nd.softmax(x), numpy=_softmax),
        Operator("log_softmax", mxnet=lambda nd, x: nd.log_softmax(x), numpy=_log_softmax),
    )
)
