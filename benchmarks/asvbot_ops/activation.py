"""Activations and dropout. The softmaxes run over the last axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .harness.backends.on_cupy import scipy_of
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
_ON_TORCH: dict[str, Any] = {
    "sigmoid": lambda torch, x: x.sigmoid(),
    "tanh": lambda torch, x: x.tanh(),
    "softrelu": lambda torch, x: torch.nn.functional.softplus(x),
    "leaky": lambda torch, x: torch.nn.functional.leaky_relu(x, 0.25),
    "elu": lambda torch, x: torch.nn.functional.elu(x, 0.25),
}
_ON_CUPY: dict[str, Any] = {
    "sigmoid": lambda cupy, x: scipy_of(cupy, "special").expit(x),
    "tanh": lambda cupy, x: cupy.tanh(x),
    "softrelu": lambda cupy, x: cupy.logaddexp(x, 0),
}

globals().update(
    benchmarks(
        # `nd.relu` never reaches MKLDNN; Gluon's layers call `Activation`, which does.
        Operator(
            "relu",
            mxnet=lambda nd, x: nd.Activation(x, act_type="relu"),
            numpy=lambda x: np.maximum(x, 0),
            torch=lambda torch, x: torch.relu(x),
            cupy=lambda cupy, x: cupy.maximum(x, 0),
            cupy_backends=["cupy"],
            covers=["aten::relu"],
            work=moved,
        ),
        Operator(
            "Activation",
            variants={"kind": tuple(_FUNCTIONS)},
            mxnet=lambda nd, x, kind: nd.Activation(x, act_type=kind),
            numpy=lambda x, kind: _FUNCTIONS[kind](x),
            torch=lambda torch, x, kind: _ON_TORCH[kind](torch, x),
            cupy=lambda cupy, x, kind: _ON_CUPY[kind](cupy, x),
            cupy_backends=["cupy"],
            work=moved,
            covers=["Activation", "aten::sigmoid", "aten::tanh", "aten::softplus"],
        ),
        Operator(
            "LeakyReLU",
            variants={"kind": tuple(_LEAKY)},
            mxnet=lambda nd, x, kind: nd.LeakyReLU(x, act_type=kind, slope=0.25),
            numpy=lambda x, kind: _LEAKY[kind](x),
            torch=lambda torch, x, kind: _ON_TORCH[kind](torch, x),
            work=moved,
            covers=["LeakyReLU", "aten::leaky_relu", "aten::elu"],
        ),
        Operator(
            "gelu",
            mxnet=lambda nd, x: nd.LeakyReLU(x, act_type="gelu"),
            torch=lambda torch, x: torch.nn.functional.gelu(x),
            work=moved,
            covers=["aten::gelu"],
        ),
        Operator(
            "softmax",
            mxnet=lambda nd, x: nd.softmax(x),
            numpy=_softmax,
            torch=lambda torch, x: x.softmax(-1),
            cupy=lambda cupy, x: scipy_of(cupy, "special").softmax(x, axis=-1),
            work=moved,
            covers=["softmax", "aten::softmax"],
        ),
        Operator(
            "log_softmax",
            mxnet=lambda nd, x: nd.log_softmax(x),
            numpy=_log_softmax,
            torch=lambda torch, x: x.log_softmax(-1),
            cupy=lambda cupy, x: scipy_of(cupy, "special").log_softmax(x, axis=-1),
            work=moved,
            covers=["log_softmax", "aten::log_softmax"],
        ),
        Operator(
            "Dropout",
            mxnet=lambda nd, x: nd.Dropout(x, p=0.5),
            torch=lambda torch, x: torch.dropout(x, 0.5, True),
            training=True,
            has_cudnn=True,
            work=moved,
            tolerance=math.inf,
            covers=["Dropout", "aten::dropout"],
        ),
    )
)
