"""Recurrent layers, over (steps, batch, width): each as one fused operator, and unrolled."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, uniform

_GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1}


class _NumPy:
    """The few functions of `mx.nd` that a cell needs."""

    tanh = np.tanh

    @staticmethod
    def sigmoid(x: Any) -> Any:
        return 1 / (1 + np.exp(-x))

    @staticmethod
    def FullyConnected(x: Any, weight: Any, bias: Any, **_options: Any) -> Any:
        return x @ weight.T + bias

    @staticmethod
    def split(x: Any, parts: int, axis: int, squeeze_axis: bool = False) -> Any:
        return list(x) if squeeze_axis else np.split(x, parts, axis)

    @staticmethod
    def stack(*arrays: Any) -> Any:
        return np.stack(arrays)


def _sequence_and_weights(mode: str, shape: Shape) -> Arrays:
    _, batch, width = shape
    weights = uniform(2 * _GATES[mode] * width * (width + 1)) / width**0.5
    state = uniform(1, batch, width)
    return [uniform(*shape), weights, state, *([state / 2] if mode == "lstm" else [])]


def _unpack(weights: Any, mode: str, width: int) -> Arrays:
    """The fused operator's one vector: input weights, hidden weights, then a bias for each."""
    rows = _GATES[mode] * width
    matrices = weights[: 2 * rows * width].reshape((2, rows, width))
    biases = weights[2 * rows * width :].reshape((2, rows))
    return [matrices[0], matrices[1], biases[0], biases[1]]


def _lstm_cell(nd: Any, fed: Any, recalled: Any, _hidden: Any, cell: Any) -> Arrays:
    keep_input, keep_cell, candidate, show = nd.split(fed + recalled, 4, axis=1)
    cell = nd.sigmoid(keep_cell) * cell + nd.sigmoid(keep_input) * nd.tanh(candidate)
    return [nd.sigmoid(show) * nd.tanh(cell), cell]


def _gru_cell(nd: Any, fed: Any, recalled: Any, hidden: Any) -> Arrays:
    new, old = nd.split(fed, 3, axis=1), nd.split(recalled, 3, axis=1)
    reset, keep = nd.sigmoid(new[0] + old[0]), nd.sigmoid(new[1] + old[1])
    return [keep * hidden + (1 - keep) * nd.tanh(new[2] + reset * old[2])]


_CELLS: dict[str, Any] = {
    "lstm": _lstm_cell,
    "gru": _gru_cell,
    "rnn_tanh": lambda nd, fed, recalled, _hidden: [nd.tanh(fed + recalled)],
}


def _unrolled(mode: str, nd: Any, sequence: Any, weights: Any, *first_state: Any) -> Any:
    steps, _, width = sequence.shape
    rows = _GATES[mode] * width
    w_input, w_hidden, b_input, b_hidden = _unpack(weights, mode, width)
    inputs = nd.FullyConnected(sequence, w_input, b_input, num_hidden=rows, flatten=False)
    state, outputs = [part[0] for part in first_state], []
    for fed in nd.split(inputs, steps, axis=0, squeeze_axis=True):
        recalled = nd.FullyConnected(state[0], w_hidden, b_hidden, num_hidden=rows)
        state = _CELLS[mode](nd, fed, recalled, *state)
        outputs.append(state[0])
    return nd.stack(*outputs)


def _on_torch(mode: str, torch: Any, sequence: Any, weights: Any, *state: Any) -> Any:
    params = _unpack(weights, mode, sequence.shape[2])
    # Biases, one layer, no dropout, training if a backward pass follows, one way, steps first.
    options = (True, 1, 0.0, weights.requires_grad, False, False)
    return getattr(torch, mode)(sequence, state if mode == "lstm" else state[0], params, *options)[
        0
    ]


def _unrolled_on_torch(mode: str, torch: Any, sequence: Any, weights: Any, *first: Any) -> Any:
    cell, params = getattr(torch, f"{mode}_cell"), _unpack(weights, mode, sequence.shape[2])
    state, outputs = [part[0] for part in first], []
    for fed in sequence:
        state = cell(fed, state, *params) if mode == "lstm" else [cell(fed, state[0], *params)]
        outputs.append(state[0])
    return torch.stack(outputs)


def _rows(name: str, mode: str) -> tuple[Operator, Operator]:
    unrolled = functools.partial(_unrolled, mode)
    fused = Operator(
        name,
        quick=(8, 16, 128),
        full=(35, 32, 512),
        inputs=functools.partial(_sequence_and_weights, mode),
        mxnet=lambda nd, x, *rest: nd.RNN(x, *rest, mode=mode, state_size=x.shape[2], num_layers=1),
        # With MKLDNN off, the fused operator of an MKLDNN build raises or returns garbage.
        fallback=unrolled,
        numpy=functools.partial(unrolled, _NumPy),
        torch=functools.partial(_on_torch, mode),
        gradients=(0, 1),
        has_cudnn=True,
        in_depth=mode == "lstm",
        work=lambda inputs, _: (inputs[0].shape[0] * inputs[0].shape[1], "tokens"),
        covers=["RNN", f"aten::{mode}"],
    )
    plain: Any = {
        "numpy": None,
        "torch": functools.partial(_unrolled_on_torch, mode),
        "has_cudnn": False,
        "in_depth": False,
        "covers": [f"aten::{mode}_cell"],
    }
    return fused, dataclasses.replace(fused, name=f"Unrolled{name}", mxnet=unrolled, **plain)


globals().update(
    benchmarks(*_rows("LSTM", "lstm"), *_rows("GRU", "gru"), *_rows("RNN", "rnn_tanh"))
)
