"""Optimizer steps. They write into the weights, as in training."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any, Sequence

import numpy as np

from .harness.cases import benchmarks
from .harness.derived.from_mxnet.rows import registered
from .harness.derived.inputs import thinned
from .harness.operator import Arrays, Operator, Shape, Sparse, moved, uniform

_RATE, _DECAY = 0.01, 0.5


def _sgd(weight: Any, gradient: Any) -> Any:
    weight *= 1 - _RATE * _DECAY
    weight -= _RATE * gradient
    return weight


def _arrays(kinds: str, shape: Shape) -> Arrays:
    """w: a weight. g: a gradient. s: a state. 1: one number. Capitals are float16."""
    arrays = []
    for seed, kind in enumerate(kinds):
        # A gradient of one sign keeps every state away from denormals.
        values = uniform(*((1,) if kind == "1" else shape), low=0.5, high=1, seed=seed)
        # A state starts large, since a mean of squares must stay above a squared mean.
        values *= len(kinds) - seed if kind == "s" else 1
        arrays.append(values.astype("float16") if kind.isupper() else values)
    return arrays


def _fused(name: str, kinds: str, steps: bool, options: Any, torch: Any, *arrays: Any) -> Any:
    """PyTorch's kernel takes a list of each kind, and some of them the number of the step."""
    count = len(arrays) // len(kinds)
    lists = [list(arrays[at : count * len(kinds) : len(kinds)]) for at in range(len(kinds))]
    lists += [[]] * (name.startswith("adam") or kinds == "wg")
    lists += [[torch.tensor(10.0, device=arrays[0].device)] * count] * steps
    step = functools.partial(getattr(torch, f"_fused_{name}_"), *lists, maximize=False, **options)
    return lambda: step() or lists[0]


def _rmsprop(torch: Any, weight: Any, gradient: Any, squares: Any) -> Any:
    """PyTorch has no fused kernel for it. These are the calls of its optimizer."""
    squares.mul_(0.95).addcmul_(gradient, gradient, value=0.05)
    return weight.addcdiv_(gradient, squares.sqrt().add_(1e-8), value=-_RATE)


def _sgd_on_torch(kinds: str, momentum: float = 0, nesterov: bool = False) -> Any:
    options = {"lr": _RATE, "weight_decay": _DECAY, "momentum": momentum, "nesterov": nesterov}
    options.update(dampening=0, is_first_step=False)
    return functools.partial(_fused, "sgd", kinds, False, options)


def _adam_on_torch(name: str, decay: float) -> Any:
    options = {"lr": _RATE, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
    return functools.partial(_fused, name, "wgss", True, {**options, "weight_decay": decay})


def _update(name: str, kinds: str, in_place: bool = True, **params: Any) -> Operator:
    def step(_nd: Any, *arrays: Any) -> Any:
        return registered(name)(*arrays, out=arrays[0] if in_place else None, **params)

    inputs = functools.partial(_arrays, kinds)
    return Operator(
        name.lstrip("_"), step, quick=_LAYER, inputs=inputs, gradients=(), covers=[name]
    )


def _multi(name: str, kinds: str, extra: Sequence[int] = (), **params: Any) -> Operator:
    """One call updates several weights. `extra` gives the sizes of the arrays that follow them."""

    def inputs(shape: Shape) -> Arrays:
        last = [np.full(size, _RATE, "float32") for size in extra]
        return [array for _ in range(_WEIGHTS) for array in _arrays(kinds, shape)] + last

    def step(_nd: Any, *arrays: Any) -> Any:
        weights = list(arrays[: _WEIGHTS * len(kinds) : len(kinds)])
        return registered(name)(*arrays, out=weights, **params)

    shapes: Any = {"quick": (128, 128), "full": (2048, 2048)}
    return Operator(name.lstrip("_"), step, inputs=inputs, gradients=(), covers=[name], **shapes)


_LAYER, _WEIGHTS = (256, 256), 4
_PLAIN: dict[str, Any] = {"lr": _RATE, "wd": _DECAY}
_MOMENTUM: dict[str, Any] = {**_PLAIN, "momentum": 0.9}
_RATES, _DECAYS = (_RATE,) * _WEIGHTS, (_DECAY,) * _WEIGHTS
_EACH: dict[str, Any] = {"lrs": _RATES, "wds": _DECAYS, "num_weights": _WEIGHTS}
_LAMB: dict[str, Any] = {
    "learning_rates": _RATES,
    "wds": _DECAYS,
    "step_count": (1,) * _WEIGHTS,
    "num_tensors": _WEIGHTS,
}
_PRELOADED: dict[str, Any] = {"extra": (_WEIGHTS, _WEIGHTS), "num_weights": _WEIGHTS}
_ADAMW = _adam_on_torch("adamw", _DECAY)

globals().update(
    benchmarks(
        Operator(
            "sgd_update",
            inputs=lambda shape: [uniform(*shape), uniform(*shape, low=0.5, high=1)],
            mxnet=lambda nd, w, g: nd.sgd_update(w, g, lr=_RATE, wd=_DECAY, out=w),
            numpy=_sgd,
            torch_model=_sgd_on_torch("wg"),
            gradients=(),
            work=moved,
            covers=["sgd_update"],
        ),
        replace(
            _update("sgd_mom_update", "wgs", **_MOMENTUM), torch_model=_sgd_on_torch("wgs", 0.9)
        ),
        _update("mp_sgd_update", "WGw", **_PLAIN),
        _update("mp_sgd_mom_update", "WGsw", **_MOMENTUM),
        replace(
            _update("nag_mom_update", "wgs", **_MOMENTUM),
            torch_model=_sgd_on_torch("wgs", 0.9, nesterov=True),
        ),
        _update("mp_nag_mom_update", "WGsw", **_MOMENTUM),
        _update("signsgd_update", "wg", **_PLAIN),
        _update("signum_update", "wgs", **_MOMENTUM),
        replace(_update("adam_update", "wgss", lr=_RATE), torch_model=_adam_on_torch("adam", 0)),
        replace(_update("_adamw_update", "wgss1", eta=1, **_PLAIN), torch_model=_ADAMW),
        _update("_mp_adamw_update", "WGssw1", eta=1, **_PLAIN),
        replace(_update("rmsprop_update", "wgs", lr=_RATE), torch=_rmsprop),
        _update("rmspropalex_update", "wgsgg", lr=_RATE, epsilon=1e-2),
        _update("ftml_update", "wgsss", lr=_RATE, t=1),
        _update("ftrl_update", "wgss", lr=_RATE),
        _update("lamb_update_phase1", "wgss", in_place=False, t=1, wd=_DECAY),
        _update("lamb_update_phase2", "wg11", lr=_RATE),
        _update("mp_lamb_update_phase1", "WGssw", in_place=False, t=1, wd=_DECAY),
        _update("mp_lamb_update_phase2", "Wg11w", lr=_RATE),
        _update("multi_lars", "wssw", in_place=False, eta=0.001, eps=1e-8),
        replace(_multi("multi_sgd_update", "wg", **_EACH), torch_model=_sgd_on_torch("wg")),
        replace(
            _multi("multi_sgd_mom_update", "wgs", momentum=0.9, **_EACH),
            torch_model=_sgd_on_torch("wgs", 0.9),
        ),
        _multi("multi_mp_sgd_update", "WGw", **_EACH),
        _multi("multi_mp_sgd_mom_update", "WGsw", momentum=0.9, **_EACH),
        _multi("preloaded_multi_sgd_update", "wg", **_PRELOADED),
        _multi("preloaded_multi_sgd_mom_update", "wgs", momentum=0.9, **_PRELOADED),
        _multi("preloaded_multi_mp_sgd_update", "WGw", **_PRELOADED),
        _multi("preloaded_multi_mp_sgd_mom_update", "WGsw", momentum=0.9, **_PRELOADED),
        replace(
            _multi("_multi_adamw_update", "wgss", extra=[1], etas=(1,) * _WEIGHTS, **_EACH),
            torch_model=_ADAMW,
        ),
        _multi("_multi_mp_adamw_update", "WGssw", extra=[1], etas=(1,) * _WEIGHTS, **_EACH),
        _multi("_multi_lamb_update", "wgss", **_LAMB),
        _multi("_multi_mp_lamb_update", "WGssw", **_LAMB),
        Operator(
            "adagrad_update",
            quick=(4096, 64),
            inputs=lambda s: [Sparse(array, "row_sparse") for array in _arrays("wgs", s)],
            mxnet=lambda nd, w, g, s: nd.sparse.adagrad_update(w, g, s, lr=_RATE, out=w),
            gradients=(),
            covers=["_sparse_adagrad_update"],
        ),
        Operator(
            "group_adagrad_update",
            quick=(4096, 64),
            inputs=lambda s: [
                uniform(*s),
                thinned(uniform(*s, low=0.5), "row_sparse"),
                uniform(s[0], 1, low=0.5),
            ],
            mxnet=lambda nd, w, g, s: nd.contrib.group_adagrad_update(w, g, s, lr=_RATE, out=w),
            gradients=(),
            covers=["_contrib_group_adagrad_update"],
        ),
    )
)
