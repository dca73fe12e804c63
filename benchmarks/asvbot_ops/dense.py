"""Layers that are a matrix of weights."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, uniform

_VOCABULARY, _WIDTH = 2000, 128


def _tokens_and_table(shape: Shape) -> Arrays:
    return [np.floor(uniform(*shape, low=0, high=_VOCABULARY - 1)), uniform(_VOCABULARY, _WIDTH)]


globals().update(
    benchmarks(
        Operator(
            "FullyConnected",
            quick=(64, 512),
            full=(256, 2048),
            inputs=lambda s: [uniform(*s), uniform(s[1], s[1]) / s[1], uniform(s[1])],
            mxnet=lambda nd, x, w, b: nd.FullyConnected(x, w, b, num_hidden=b.size),
            numpy=lambda x, w, b: x @ w.T + b,
            gradients=(0, 1, 2),
            in_depth=True,
            work=lambda inputs, _: (2 * len(inputs[0]) * inputs[1].size, "FLOP"),
            covers=["FullyConnected"],
        ),
        Operator(
            "Embedding",
            quick=(32, 64),
            full=(256, 512),
            inputs=_tokens_and_table,
            mxnet=lambda nd, x, w: nd.Embedding(x, w, input_dim=_VOCABULARY, output_dim=_WIDTH),
            numpy=lambda x, w: w[x.astype("int64")],
            gradients=(1,),
            work=lambda inputs, _: (inputs[0].size, "tokens"),
            covers=["Embedding"],
        ),
    )
)
