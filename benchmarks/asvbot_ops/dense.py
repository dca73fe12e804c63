"""Layers that are a matrix of weights."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import (
    BFLOAT16_TOLERANCE,
    Arrays,
    Operator,
    Shape,
    in_type,
    two_inputs,
    uniform,
)

_VOCABULARY, _WIDTH = 2000, 128


def _tokens_and_table(shape: Shape) -> Arrays:
    tokens = np.floor(uniform(*shape, low=0, high=_VOCABULARY - 1))
    return [in_type(tokens, "long"), uniform(_VOCABULARY, _WIDTH)]


def _product_flop(inputs: Arrays, outputs: Arrays) -> tuple[float, str]:
    return 2 * len(inputs[1]) * outputs[0].size, "FLOP"


globals().update(
    benchmarks(
        Operator(
            "FullyConnected",
            quick=(64, 512),
            full=(256, 2048),
            inputs=lambda s: [uniform(*s), uniform(s[1], s[1]) / s[1], uniform(s[1])],
            mxnet=lambda nd, x, w, b: nd.FullyConnected(x, w, b, num_hidden=b.size),
            numpy=lambda x, w, b: x @ w.T + b,
            torch=lambda torch, x, w, b: torch.nn.functional.linear(x, w, b),
            cupy=lambda cupy, x, w, b: x @ w.T + b,
            cupy_backends=["cupy"],
            gradients=(0, 1, 2),
            in_depth=True,
            work=lambda inputs, _: (2 * len(inputs[0]) * inputs[1].size, "FLOP"),
            covers=["FullyConnected", "aten::linear"],
        ),
        Operator(
            "matmul",
            quick=(256, 256),
            full=(2048, 2048),
            inputs=two_inputs,
            mxnet=lambda nd, a, b: nd.dot(a, b),
            numpy=lambda a, b: a @ b,
            torch=lambda torch, a, b: a @ b,
            cupy=lambda cupy, a, b: a @ b,
            cupy_backends=["cupy"],
            gradients=(0, 1),
            work=_product_flop,
            covers=["aten::matmul", "cupy.matmul"],
        ),
        Operator(
            "matmul_bfloat16",
            quick=(96, 96),
            full=(1024, 1024),
            inputs=lambda shape: [in_type(each, "bfloat16") for each in two_inputs(shape)],
            numpy=lambda a, b: a @ b,
            torch=lambda torch, a, b: a @ b,
            gradients=(0, 1),
            tolerance=BFLOAT16_TOLERANCE,
            work=_product_flop,
        ),
        Operator(
            "Embedding",
            quick=(32, 64),
            full=(256, 512),
            inputs=_tokens_and_table,
            mxnet=lambda nd, x, w: nd.Embedding(x, w, input_dim=_VOCABULARY, output_dim=_WIDTH),
            numpy=lambda x, w: w[x.astype("int64")],
            torch=lambda torch, x, w: torch.embedding(w, x),
            cupy=lambda cupy, x, w: w.take(x.astype("int64"), axis=0),
            cupy_backends=["cupy"],
            gradients=(1,),
            work=lambda inputs, _: (inputs[0].size, "tokens"),
            covers=["Embedding", "aten::embedding", "cupy.take"],
        ),
    )
)
