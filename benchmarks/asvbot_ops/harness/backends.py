"""The implementations of each operator. Each makes a call that ends only when the work has."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from dataclasses import dataclass
from typing import Any, Callable, Mapping

from .operator import Arrays, Operator, uniform

Call = Callable[[], Any]

# MXNet 2 renamed the switch.
_SWITCHES = ("MXNET_MKLDNN_ENABLED", "MXNET_ONEDNN_ENABLED")


class Reference:
    directions = ("forward",)

    def forward(self, operator: Operator, arrays: Arrays, variant: Mapping[str, Any]) -> Call:
        return functools.partial(operator.numpy, *arrays, **variant)


@dataclass(frozen=True)
class MXNet:
    mkldnn: bool
    directions = ("forward", "backward")

    def forward(self, operator: Operator, arrays: Arrays, variant: Mapping[str, Any]) -> Call:
        mx = self._load()
        run = self._bind(mx, operator, [mx.nd.array(array) for array in arrays], variant)

        def call() -> Any:
            output = run()
            mx.nd.waitall()
            return output

        return call

    def backward(self, operator: Operator, arrays: Arrays, variant: Mapping[str, Any]) -> Call:
        mx = self._load()
        inputs = [mx.nd.array(array) for array in arrays]
        for position in operator.gradients:
            inputs[position].attach_grad()
        with mx.autograd.record():
            output = self._bind(mx, operator, inputs, variant)()
        upstream = mx.nd.array(uniform(*output.shape), dtype=output.dtype)

        def call() -> Any:
            output.backward(upstream, retain_graph=True)
            mx.nd.waitall()
            return inputs[operator.gradients[0]].grad

        return call

    def _bind(
        self, mx: Any, operator: Operator, inputs: Arrays, variant: Mapping[str, Any]
    ) -> Call:
        function = operator.mxnet if self.mkldnn else operator.fallback or operator.mxnet
        return functools.partial(function, mx.nd, *inputs, **variant)

    def _load(self) -> Any:
        """MXNet reads its switch once, so a process can serve only one of the two backends."""
        wanted = str(int(self.mkldnn))
        if "mxnet" not in sys.modules:
            if importlib.util.find_spec("mxnet") is None:
                raise NotImplementedError("MXNet is not installed.")
            os.environ.update(dict.fromkeys(_SWITCHES, wanted))
        elif any(os.environ.get(switch, "1") != wanted for switch in _SWITCHES):
            raise RuntimeError("This process has already loaded MXNet with MKLDNN the other way.")
        import mxnet.runtime

        built_with = {f.name for f in mxnet.runtime.feature_list() if f.enabled}
        if self.mkldnn and not built_with & {"MKLDNN", "ONEDNN"}:
            raise NotImplementedError("This build of MXNet has no MKLDNN.")
        return mxnet


BACKENDS: Mapping[str, Any] = {
    "mkldnn": MXNet(mkldnn=True),
    "fallback": MXNet(mkldnn=False),
    "numpy": Reference(),
}
