"""Recurrent layers, over (steps, batch, width)."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, uniform


def _sequence_and_weights(shape: Shape) -> Arrays:
    _, batch, width = shape
    state = uniform(1, batch, width)
    return [uniform(*shape), uniform(8 * width * (width + 1)) / width**0.5, state, state / 2]


def _unpack(weights: Any, width: int) -> Arrays:
    """The fused operator's one vector: input weights, hidden weights, then a bias for each."""
    matrices = weights[: 8 * width * width].reshape((2, 4 * width, width))
    biases = weights[8 * width * width :].reshape((2, 4 * width))
    return [matrices[0], matrices[1], biases[0], biases[1]]


def _unrolled_lstm(nd: Any, sequence: Any, weights: Any, hidden: Any, cell: Any) -> Any:
    steps, _, width = sequence.shape
    w_input, w_hidden, b_input, b_hidden = _unpack(weights, width)
    inputs = nd.FullyConnected(sequence, w_input, b_input, num_hidden=4 * width, flatten=False)
    hidden, cell, outputs = hidden[0], cell[0], []
    for step in nd.split(inputs, steps, axis=0, squeeze_axis=True):
        gates = step + nd.FullyConnected(hidden, w_hidden, b_hidden, num_hidden=4 * width)
        keep_input, keep_cell, candidate, show = nd.split(gates, 4, axis=1)
        cell = nd.sigmoid(keep_cell) * cell + nd.sigmoid(keep_input) * nd.tanh(candidate)
        hidden = nd.sigmoid(show) * nd.tanh(cell)
        outputs.append(hidden)
    return nd.stack(*outputs)


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _lstm(sequence: Any, weights: Any, hidden: Any, cell: Any) -> Any:
    w_input, w_hidden, b_input, b_hidden = _unpack(weights, sequence.shape[2])
    hidden, cell, outputs = hidden[0], cell[0], []
    for step in sequence @ w_input.T + (b_input + b_hidden):
        keep_input, keep_cell, candidate, show = np.split(step + hidden @ w_hidden.T, 4, axis=1)
        cell = _sigmoid(keep_cell) * cell + _sigmoid(keep_input) * np.tanh(candidate)
        hidden = _sigmoid(show) * np.tanh(cell)
        outputs.append(hidden)
    return np.stack(outputs)


globals().update(
    benchmarks(
        Operator(
            "LSTM",
            quick=(8, 16, 128),
            full=(35, 32, 512),
            inputs=_sequence_and_weights,
            mxnet=lambda nd, x, *rest: nd.RNN(
                x, *rest, mode="lstm", state_size=x.shape[2], num_layers=1
            ),
            # With MKLDNN off, the fused operator of an MKLDNN build raises or returns garbage.
            fallback=_unrolled_lstm,
            numpy=_lstm,
            gradients=(0, 1),
        ),
    )
)
