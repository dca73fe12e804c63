"""Two kernels, in eight sizes and by three clocks: 48 cases."""

import functools

import cupy
import kernels

from asvbot_ops.harness import Operator, benchmarks

_ROWS = [
    Operator(
        name,
        device="cuda",
        shapes=[quarters << 18 for quarters in range(1, 9)],
        inputs=lambda shape: [cupy.linspace(1, 2, shape, dtype="float32")],
        implementations={"newton": functools.partial(kernels.root, name)},
    )
    for name in kernels.STEPS
]
globals().update(benchmarks(*_ROWS))
