"""Soft-label cross entropy: atomic adds in the `cupy` backend, a block reduction in `cub-block`."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Arrays, Operator, Shape, moved, uniform

_THREADS = 128
# The element's type in CUDA, and the type that a row is summed in.
TYPES = {
    "float32": ("float", "float"),
    "float64": ("double", "double"),
    "float16": ("half", "float"),
}


def cuda_source(dtype: str) -> str:
    element, total = TYPES[dtype]
    text = Path(__file__).with_name("cross_entropy.cu").read_text("utf-8")
    definitions = f"using T = {element};\nusing SUM = {total};\nconstexpr int THREADS = {_THREADS};"
    return text.replace("\n\n", f"\n{definitions}\n", 1)


@functools.lru_cache(maxsize=None)
def _kernel(cupy: Any, form: str, dtype: str) -> Any:
    return cupy.RawKernel(cuda_source(dtype), f"asvbot_{form}_cross_entropy", ("--std=c++17",))


def _on_gpu(form: str, cupy: Any, probabilities: Any, labels: Any, dtype: str) -> Any:
    rows, columns = labels.shape
    make, blocks = cupy.empty, rows
    if form == "atomic":
        make, blocks = cupy.zeros, -(-rows * columns // _THREADS)
    losses = make(rows, np.promote_types(dtype, "float32"))
    arguments = (probabilities, labels, losses, np.int64(rows), np.int64(columns))
    _kernel(cupy, form, dtype)((blocks,), (_THREADS,), arguments)
    return losses.astype(dtype, copy=False)


def _distributions(shape: Shape, dtype: str) -> Arrays:
    weights = (uniform(*shape, low=0.5, seed=seed) for seed in (0, 1))
    return [(each / each.sum(axis=1, keepdims=True)).astype(dtype) for each in weights]


globals().update(
    benchmarks(
        Operator(
            "SoftLabelCrossEntropy",
            quick=(32, 1000),
            full=(4096, 1000),
            variants={"dtype": tuple(TYPES)},
            inputs=_distributions,
            mxnet=lambda nd, p, labels, dtype: -nd.sum(labels * nd.log(p), axis=1),
            numpy=lambda p, labels, dtype: -(labels * np.log(p)).sum(axis=1),
            torch=lambda torch, p, labels, dtype: -(labels * p.log()).sum(1),
            cupy=functools.partial(_on_gpu, "atomic"),
            others={"cub-block": functools.partial(_on_gpu, "cub")},
            cupy_backends=["cub-block", "cupy"],
            gradients=(),
            work=moved,
        ),
    )
)
