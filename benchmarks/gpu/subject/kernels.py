"""Square roots by Newton's method. Further steps take longer, and change no result."""

from typing import Any

import cupy

STEPS = {"edited": 100, "other": 100}
_NEWTON = cupy.ElementwiseKernel(
    "float32 x, int32 steps",
    "float32 y",
    "y = x; for (int step = 0; step < steps; step++) y = 0.5f * (y + x / y);",
    "asvbot_newton",
)


def root(name: str, x: Any) -> Any:
    return _NEWTON(x, STEPS[name])
