"""Reductions, scans and sorting: where CuPy has CUB."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator, moved, uniform

globals().update(
    benchmarks(
        Operator(
            "sum",
            mxnet=lambda nd, x: nd.sum(x, axis=1),
            numpy=lambda x: x.sum(axis=1),
            torch=lambda torch, x: x.sum(1),
            cupy=lambda cupy, x: x.sum(axis=1),
            in_depth=True,
            work=moved,
            covers=["sum", "aten::sum"],
        ),
        # CuPy passes over CUB for this axis, with no warning. The table marks that.
        Operator(
            "column_sum",
            mxnet=lambda nd, x: nd.sum(x, axis=0),
            numpy=lambda x: x.sum(axis=0),
            torch=lambda torch, x: x.sum(0),
            cupy=lambda cupy, x: x.sum(axis=0),
            work=moved,
        ),
        Operator(
            "total",
            quick=(256, 256),
            variants={"dtype": ("float32", "float16", "int32")},
            inputs=lambda shape, dtype: [
                (uniform(*shape, low=0) * (3 if dtype == "int32" else 0.003)).astype(dtype)
            ],
            mxnet=lambda nd, x, dtype: nd.sum(x),
            numpy=lambda x, dtype: x.sum(),
            torch=lambda torch, x, dtype: x.sum(),
            cupy=lambda cupy, x, dtype: x.sum(),
            gradients=(),
            work=moved,
        ),
        Operator(
            "row_max",
            mxnet=lambda nd, x: nd.max(x, axis=1),
            numpy=lambda x: x.max(axis=1),
            torch=lambda torch, x: x.amax(1),
            cupy=lambda cupy, x: x.max(axis=1),
            work=moved,
        ),
        Operator(
            "norm",
            mxnet=lambda nd, x: nd.norm(x),
            numpy=lambda x: np.linalg.norm(x),
            torch=lambda torch, x: torch.linalg.vector_norm(x),
            cupy=lambda cupy, x: cupy.linalg.norm(x),
            work=moved,
            covers=["norm", "aten::linalg_vector_norm"],
        ),
        Operator(
            "cumsum",
            quick=(1 << 18,),
            full=(1 << 20,),
            inputs=lambda shape: [uniform(*shape, low=0)],
            mxnet=lambda nd, x: nd.cumsum(x, axis=0),
            numpy=lambda x: x.cumsum(),
            torch=lambda torch, x: x.cumsum(0),
            cupy=lambda cupy, x: x.cumsum(),
            cupy_backends=["cub", "cupy"],
            work=moved,
            covers=["cumsum", "aten::cumsum"],
        ),
        Operator(
            "sort",
            quick=(64, 512),
            full=(1024, 4096),
            mxnet=lambda nd, x: nd.sort(x),
            numpy=lambda x: np.sort(x),
            torch=lambda torch, x: x.sort().values,
            cupy=lambda cupy, x: cupy.sort(x),
            cupy_backends=["cupy"],
            gradients=(),
            covers=["sort"],
        ),
    )
)
