"""Operators that only move data."""

from __future__ import annotations

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import Operator, moved

globals().update(
    benchmarks(
        Operator(
            "tile",
            quick=(128, 128),
            full=(1024, 1024),
            mxnet=lambda nd, x: nd.tile(x, reps=(4, 4)),
            numpy=lambda x: np.tile(x, (4, 4)),
            torch=lambda torch, x: x.tile(4, 4),
            cupy=lambda cupy, x: cupy.tile(x, (4, 4)),
            cupy_backends=["cupy"],
            work=moved,
            covers=["tile", "aten::tile", "cupy.tile"],
        ),
        Operator(
            "transpose",
            quick=(2, 32, 56, 56),
            full=(32, 64, 112, 112),
            mxnet=lambda nd, x: nd.transpose(x, axes=(0, 2, 3, 1)),
            numpy=lambda x: x.transpose(0, 2, 3, 1).copy(),
            torch=lambda torch, x: x.permute(0, 2, 3, 1).contiguous(),
            cupy=lambda cupy, x: x.transpose(0, 2, 3, 1).copy(),
            cupy_backends=["cupy"],
            work=moved,
            reorder_is_kernel=True,
            covers=["transpose", "aten::contiguous", "cupy.transpose"],
        ),
        Operator(
            "copy",
            mxnet=lambda nd, x: x.copy(),
            numpy=lambda x: x.copy(),
            torch=lambda torch, x: x.clone(),
            cupy=lambda cupy, x: x.copy(),
            covers=["cupy.copy"],
            cupy_backends=["cupy"],
            gradients=(),
            work=moved,
        ),
    )
)
