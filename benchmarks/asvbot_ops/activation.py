"""Activations and dropout. The softmaxes run over the last axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator, moved


def _log_softmax(x: Any) -> Any:
    shifted = x - x.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


_FUNCTIONS: dict[str, Any] = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "softrelu": lambda x: np.log1p(np.exp(x)),
}
_LEAKY: dict[str, Any] = {
    "leaky": lambda x: np.where(x > 0, x, x / 4),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x) / 4),
}

globals().update(
    benchmarks(
        # `nd.relu` never reaches MKLDNN; Gluon's layers call `Activation`, which does.
        Operator(
            "relu",
            mxnet=lambda nd, x: nd.Activation(x, act_type="relu"),
            numpy=lambda x: np.maximum(x, 0),
            work=moved,
        ),
        Operator(
            "Activation",
            variants={"kind": tuple(_FUNCTIONS)},
            mxnet=lambda nd, x, kind: nd.Activation(x, act_type=kind),
            numpy=lambda x, kind: _FUNCTIONS[kind](x),
            work=moved,
            covers=["Activation"],
        ),
        Operator(
            "LeakyReLU",
            variants={"kind": tuple(_LEAKY)},
            mxnet=lambda nd, x, kind: nd.LeakyReLU(x, act_type=kind, slope=0.25),
            numpy=lambda x, kind: _LEAKY[kind](x),
            work=moved,
            covers=["LeakyReLU"],
        ),
        Operator("gelu", mxnet=lambda nd, x: nd.LeakyReLU(x, act_type="gelu"), work=moved),
        Operator(
            "softmax",
            mxnet=lambda nd, x: nd.softmax(x),
            numpy=_softmax,
            work=moved,
            covers=["softmax"],
        ),
        Operator(
            "log_softmax",
            mxnet=lambda nd, x: nd.log_softmax(x),
            numpy=_log_softmax,
            work=moved,
            covers=["log_softmax"],
        ),
        Operator(
            "Dropout",
            mxnet=lambda nd, x: nd.Dropout(x, p=0.5),
            training=True,
            has_cudnn=True,
            work=moved,
            tolerance=math.inf,
            covers=["Dropout"],
        ),
    )
)
