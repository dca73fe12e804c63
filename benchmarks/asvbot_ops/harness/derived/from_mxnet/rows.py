"""From a signature, and a rule where the signature is not enough, to a row."""

from __future__ import annotations

import ctypes
import functools
import math
import re
from typing import Any, Callable

from ...operator import Operator, moved
from ..coverage import Coverage, covered
from ..inputs import MATRIX, SIDE, Rule
from . import array_rules, layer_rules, traits
from .listing import Signature, registry

# By a parameter's name, wherever it is required.
_REQUIRED = {
    "axis": 1,
    "dtype": "float16",
    "shape": (SIDE, SIDE),
    "value": 0.5,
    "fill_value": 0.5,
    "lr": 0.01,
    "N": SIDE,
    "min_factor": 0.8,
    "max_factor": 1.2,
}
# Likewise where it has a default, for an operator with inputs and for one without.
_OPTIONAL = {"scalar": 0.7, "is_int": False}
_FOR_CREATION = {"shape": (SIDE, SIDE), "size": (SIDE, SIDE), "M": SIDE}
_RULES = [
    (re.compile(pattern), rule)
    for pattern, rule in {**array_rules.RULES, **layer_rules.RULES}.items()
]


@functools.lru_cache(maxsize=None)
def registered(name: str) -> Callable[..., Any]:
    """The Python function that MXNet generates for an operator, whichever module it is put in."""
    import mxnet as mx

    handle = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
    function: Callable[..., Any] = mx.nd.register._make_ndarray_function(handle, name, "operator")
    return function


def coverage() -> Coverage:
    found, written, signatures = Coverage(), covered(), registry()
    # Only a build with MKLDNN registers its fused operators.
    has_mkldnn = any(signature.name.startswith("_sg_") for signature in signatures)
    for each in signatures:
        if names := written.keys() & each.aliases:
            found.written[each.name] = written[min(names)]
        elif each.name in traits.NOT_TIMED:
            found.gaps[each.name] = traits.NOT_TIMED[each.name]
        else:
            found.derived[each.name] = row(each, has_mkldnn)
    return found


def row(signature: Signature, has_mkldnn: bool = True) -> Operator:
    def has(pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(alias) for alias in signature.aliases)

    written = next((rule for pattern, rule in _RULES if has(pattern)), None)
    rule = written or _from_signature(signature)
    has_gradient = bool(rule.inputs) and not has(traits.WITHOUT_GRADIENT)
    is_elementwise = written is None and has(traits.ELEMENTWISE)
    return Operator(
        signature.name.lstrip("_"),
        model=functools.partial(_bound, signature, rule, written is None),
        quick=rule.inputs[0].shape if rule.inputs else (SIDE, SIDE),
        full=None,
        inputs=lambda _shape: [each.make(seed) for seed, each in enumerate(rule.inputs)],
        gradients=(0,) * has_gradient if rule.gradients is None else rule.gradients,
        on_gpu=not has(traits.CPU_ONLY),
        needs_mkldnn=has(traits.MKLDNN_ONLY),
        same_without_mkldnn=has_mkldnn and not has(traits.WITH_MKLDNN_PATH),
        work=moved if is_elementwise else None,
        tolerance=math.inf if has(traits.NOT_REPEATABLE) else None,
        reorder_is_kernel=has(traits.RUN_AS_REORDER),
    )


def _from_signature(signature: Signature) -> Rule:
    arrays = [kind for kind in signature.arguments.values() if kind.startswith("NDArray")]
    return Rule(*[MATRIX] * sum(2 if "[]" in kind else 1 for kind in arrays))


def _params(signature: Signature, rule: Rule) -> dict[str, Any]:
    optional = _OPTIONAL if rule.inputs else {**_OPTIONAL, **_FOR_CREATION}
    params = {}
    for name, kind in signature.arguments.items():
        table = {**optional, **_REQUIRED} if "required" in kind else optional
        if name in table:
            params[name] = table[name]
    return {**params, **rule.params}


def _bound(signature: Signature, rule: Rule, is_guess: bool, mx: Any, *inputs: Any) -> Any:
    params = _params(signature, rule)
    if "ctx" in signature.arguments and not inputs:
        params["ctx"] = mx.context.current_context()
    if signature.name.startswith("_np"):
        mx.util.set_np_shape(True)
        inputs = tuple(array.as_np_ndarray() for array in inputs)
    if "out" in params:
        params["out"] = inputs[0] if params["out"] == "same" else inputs[0].copy()
    call = functools.partial(registered(signature.name), *inputs, **params)
    if is_guess:
        try:
            with mx.autograd.pause():
                call()
            mx.nd.waitall()
        except (mx.MXNetError, ValueError, TypeError, AssertionError) as error:
            cause = str(error).strip().splitlines()[-1]
            message = f"{signature.name} lacks inputs: those from its signature gave {cause}"
            raise NotImplementedError(message) from error
    return call
