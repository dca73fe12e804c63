"""One of a row's `implementations`: a plain function on the tensors that the row has made."""

from __future__ import annotations

import contextlib
import functools
import math
import random
import sys
from typing import Any, Mapping

import numpy as np

from .. import frameworks
from ..card import card, require_driver
from ..operator import BFLOAT16_TOLERANCE, Arrays, Operator, Shape, Tiled
from ..restoring import SavedInputs
from .base import Backend, Call, Variant, as_list, keep_freed_memory

# By a part of a type's name. NumPy has neither, so the outputs that are compared do not show them.
_TOLERANCES = {"bfloat16": BFLOAT16_TOLERANCE, "float8": 0.5}


class Implementation(Backend):
    def __init__(self, operator: Operator) -> None:
        self.references = list(operator.implementations)
        self.on_gpu = self.on_cuda = self.only_queues = operator.device == "cuda"
        self._framework = ""

    def runs(self, name: str, operator: Operator, direction: str) -> bool:
        return direction == "forward"

    def inputs(self, operator: Operator, shape: Shape, variant: Variant) -> Arrays:
        torch, cupy = (sys.modules.get(name) for name in ("torch", "cupy"))
        if self.on_cuda:
            _require_card()
        else:
            keep_freed_memory()
        random.seed(0)
        np.random.seed(0)
        if torch:
            torch.manual_seed(0)
        if cupy and self.on_cuda:
            cupy.random.seed(0)
        with torch.device("cuda") if torch and self.on_cuda else contextlib.nullcontext():
            arrays = as_list(operator.inputs(shape, **variant))
        return [each.dense if isinstance(each, Tiled) else each for each in arrays]

    def forward(self, name: str, operator: Operator, arrays: Arrays, variant: Variant) -> Call:
        self._require_device(operator, "inputs", arrays)
        self._framework = next(map(frameworks.framework_of, filter(_is_on_card, arrays)), "")
        return functools.partial(operator.implementations[name], *arrays)

    def writable_inputs(self, call: Call) -> Arrays:
        assert isinstance(call, functools.partial)
        return [*filter(_is_tensor, _flattened(call.args))]

    def outputs(self, operator: Operator, call: Call) -> Arrays:
        saved = SavedInputs(self.writable_inputs(call))
        outputs = _flattened(call()) or saved.keep_changed()
        if not outputs and operator.tolerance != math.inf:
            raise ValueError("It returns nothing, and changes none of its inputs.")
        self._require_device(operator, "outputs", outputs)
        return outputs

    def to_numpy(self, output: Any) -> Any:
        return frameworks.to_numpy(output)

    def facts(self, operator: Operator, arrays: Arrays, outputs: Arrays) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        if any(frameworks.framework_of(each) == "torch" for each in arrays) and not self.on_cuda:
            facts["threads"] = frameworks.threads()
        types = " ".join(str(each.dtype) for each in (*arrays, *outputs) if _is_tensor(each))
        if operator.tolerance is None:
            facts["tolerance"] = max(
                (t for n, t in _TOLERANCES.items() if n in types), default=None
            )
        if operator.work:
            amount, unit = operator.work([*filter(_is_tensor, arrays)], outputs)
            facts["work"] = {"amount": float(amount), "unit": unit}
        return facts

    def captured(self, call: Call, times: int) -> Call:
        is_torch = self._framework == "torch"
        return (frameworks.captured_by_torch if is_torch else frameworks.captured_by_cupy)(
            call, times
        )

    def _require_device(self, operator: Operator, what: str, values: Arrays) -> None:
        """A call that only queues its work would be timed without it."""
        tensors = [*filter(_is_tensor, values)]
        for each in tensors:
            is_elsewhere = frameworks.framework_of(each) == "torch" and not _is_on_card(each)
            if (is_elsewhere and each.device.type != "cpu") or _computes_later(each):
                raise TypeError(
                    f"The {what} of {operator.name} are not NumPy's, CuPy's, or PyTorch's on the "
                    "CPU or CUDA. Others need a Backend whose call waits for its work."
                )
        if not self.on_cuda and any(map(_is_on_card, tensors)):
            raise TypeError(f'The {what} of {operator.name} are on a GPU. Give it device="cuda".')
        if self.on_cuda and what == "inputs" and not any(map(_is_on_card, tensors)):
            raise TypeError(f'{operator.name} has device="cuda", and none of its inputs is there.')


def require_same(inputs: Arrays, again: Arrays) -> None:
    """Or two right outputs would differ."""
    for both in zip(filter(_is_tensor, inputs), filter(_is_tensor, again)):
        first, second = (frameworks.to_numpy(each).tobytes() for each in both)
        if first != second:
            raise ValueError(
                "`inputs` makes other values each time. Seed your generator inside it, or use the "
                "framework's default one; and make a buffer with zeros, not empty."
            )


def _require_card() -> None:
    require_driver()
    try:
        card()
    except RuntimeError as error:
        raise NotImplementedError(f"CUDA finds no GPU: {error}") from error


def _flattened(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, (list, tuple)):
        return [leaf for each in value for leaf in _flattened(each)]
    return [] if value is None else [value]


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "shape")


def _is_on_card(value: Any) -> bool:
    return bool(getattr(value, "is_cuda", frameworks.framework_of(value) == "cupy"))


def _computes_later(tensor: Any) -> bool:
    """As in JAX, MXNet and Dask."""
    return any(hasattr(tensor, name) for name in ("block_until_ready", "wait_to_read", "compute"))
