"""Whole models. MXNet's are hybridized, so that fusion shows. Forward is inference."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from .harness.backends.on_mxnet import features, is_accelerated
from .harness.cases import benchmarks
from .harness.operator import Operator, Shape, in_type, uniform

_VOCABULARY, _WIDTH = 1000, 128


def _weights(shape: Shape) -> Any:
    """The same in every release, whatever its random numbers."""
    return uniform(*shape) * (3 / np.prod(shape[1:] or (300,))) ** 0.5


def _hybridized(mx: Any, net: Any, data: Any) -> Any:
    recording = mx.autograd.is_recording()
    with mx.autograd.pause():
        net.initialize()
        net(data)  # Its shapes are known only now.
        for name, weight in net.collect_params().items():
            weight.set_data(mx.nd.array(_weights(weight.shape) + name.endswith(("gamma", "var"))))
    net.hybridize(static_alloc=True, static_shape=True)
    on_mkldnn = is_accelerated() and "MKLDNN" in features(mx) and data.context == mx.cpu()
    # Before 1.9 the pass cannot be applied to a Gluon model like these.
    if on_mkldnn and not recording and mx.__version__ >= "1.9":
        net.optimize_for(data, backend="MKLDNN", static_alloc=True, static_shape=True)
    return functools.partial(net, data)


def _residual_network(mx: Any, images: Any) -> Any:
    zoo = mx.gluon.model_zoo.vision
    net = zoo.ResNetV1(zoo.BasicBlockV1, [2, 2, 2], [16, 16, 32, 64], classes=10, thumbnail=True)
    return _hybridized(mx, net, images)


def _language_model(mx: Any, tokens: Any) -> Any:
    gluon, (steps, batch) = mx.gluon, tokens.shape

    class Model(gluon.HybridBlock):  # type: ignore[misc,name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.embed = gluon.nn.Embedding(_VOCABULARY, _WIDTH)
            # The fused layer is broken with MKLDNN off.
            self.lstm = (gluon.rnn.LSTM if is_accelerated() else gluon.rnn.LSTMCell)(_WIDTH)
            self.decode = gluon.nn.Dense(_VOCABULARY, flatten=False)

        def hybrid_forward(self, functions: Any, words: Any) -> Any:
            vectors = self.embed(words)
            if is_accelerated():
                return self.decode(self.lstm(vectors))
            state = [functions.zeros((batch, _WIDTH))] * 2
            hidden, _ = self.lstm.unroll(steps, vectors, state, layout="TNC", merge_outputs=True)
            return self.decode(hidden)

    return _hybridized(mx, Model(), tokens)


def _ready(torch: Any, net: Any, data: Any) -> Any:
    net.to(data.device).train(data.requires_grad).requires_grad_(False)
    for weight in net.parameters():
        if weight.ndim > 1:
            weight.copy_(torch.as_tensor(_weights(weight.shape)))
    return net


def _residual_network_on_torch(torch: Any, images: Any) -> Any:
    nn = torch.nn

    def normed(before: int, after: int, side: int, stride: int = 1) -> Any:
        convolution = nn.Conv2d(before, after, side, stride, side // 2, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(after))

    blocks = nn.ModuleList()
    for before, after in ((16, 16), (16, 16), (16, 32), (32, 32), (32, 64), (64, 64)):
        stride = after // before
        body = nn.Sequential(normed(before, after, 3, stride), nn.ReLU(), normed(after, after, 3))
        shortcut = normed(before, after, 1, stride) if stride > 1 else nn.Identity()
        blocks.append(nn.ModuleList([body, shortcut]))
    first, last = nn.Conv2d(3, 16, 3, padding=1, bias=False), nn.Linear(64, 10, bias=False)
    _ready(torch, nn.ModuleList([first, blocks, last]), images)

    def call() -> Any:
        features = first(images)
        for body, shortcut in blocks:
            features = (body(features) + shortcut(features)).relu()
        return last(features.mean((2, 3)))

    return call


def _language_model_on_torch(torch: Any, tokens: Any) -> Any:
    nn = torch.nn
    layers = (
        nn.Embedding(_VOCABULARY, _WIDTH),
        nn.LSTM(_WIDTH, _WIDTH, bias=False),
        nn.Linear(_WIDTH, _VOCABULARY, bias=False),
    )
    embed, lstm, decode = _ready(torch, nn.ModuleList(layers), tokens)
    return lambda: decode(lstm(embed(tokens))[0])


globals().update(
    benchmarks(
        Operator(
            "ResidualNetwork",
            model=_residual_network,
            torch_model=_residual_network_on_torch,
            quick=(2, 3, 32, 32),
            full=(32, 3, 32, 32),
            # A ReLU whose input rounds to the other side of 0 changes a gradient by a step.
            tolerance=0.05,
            in_depth=True,
            work=lambda inputs, _: (len(inputs[0]), "images"),
        ),
        Operator(
            "LanguageModel",
            model=_language_model,
            torch_model=_language_model_on_torch,
            quick=(8, 8),
            full=(35, 32),
            inputs=lambda shape: [
                in_type(np.floor(uniform(*shape, low=0, high=_VOCABULARY - 1)), "long")
            ],
            gradients=(),
            has_cudnn=True,
            in_depth=True,
            work=lambda inputs, _: (inputs[0].size, "tokens"),
        ),
    )
)
