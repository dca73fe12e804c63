"""The GPU backends' outputs and dispatch. Without a card they skip, unless a GPU is required."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

from asvbot.measure.process.worker import kernel_logs
from asvbot_ops import convolution, loss, reduction
from asvbot_ops.harness.backends import BACKENDS
from asvbot_ops.harness.backends.base import as_list
from asvbot_ops.harness.backends.on_torch import Torch
from asvbot_ops.harness.cases import prepare
from asvbot_ops.harness.derived.coverage import written_rows

# On the CPU, PyTorch runs the same rows, which checks them where there is no card.
RUNNERS = {**BACKENDS, "cpu-torch": Torch(cudnn=False, device="cpu")}
CASES = [
    pytest.param(row, name, dict(zip(row.variants, values, strict=True)), id=f"{row.name}-{name}")
    for row in written_rows()
    for name in ("cub", "cub-block", "cupy", "cudnn-torch", "cuda-torch", "cpu-torch")
    if RUNNERS[name].runs(name, row, "forward")
    for values in itertools.product(*row.variants.values())
]


def ready(row, name, variant, direction="forward"):
    try:
        return prepare(row, direction, name, row.quick, variant, RUNNERS)
    except NotImplementedError as reason:
        (pytest.fail if os.environ.get("ASVBOT_REQUIRE_GPU") else pytest.skip)(str(reason))


@pytest.mark.parametrize(("row", "name", "variant"), CASES)
def test_the_output_is_the_references(row, name, variant):
    actual = RUNNERS[name].to_numpy(ready(row, name, variant)())
    expected = np.asarray(ready(row, "numpy", variant)())
    tolerance = 2e-2 if expected.dtype == "float16" else 1e-3
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * np.abs(expected).mean())
    if row.gradients and RUNNERS[name].runs(name, row, "backward"):
        gradients = as_list(ready(row, name, variant, "backward")())
        assert all(RUNNERS[name].to_numpy(gradient).any() for gradient in gradients)


@pytest.mark.parametrize(
    ("row", "name", "variant", "kernel"),
    [
        (reduction.sum.operator, "cub", {}, "CUB Device"),
        (reduction.sum.operator, "cub-block", {}, "CUB cupy_cub_"),
        (reduction.sum.operator, "cupy", {}, "CUDA cupy_sum"),
        (reduction.column_sum.operator, "cub", {}, "CUDA cupy_sum"),
        (loss.SoftLabelCrossEntropy.operator, "cub-block", {"dtype": "float32"}, "CUB asvbot_"),
        (loss.SoftLabelCrossEntropy.operator, "cupy", {"dtype": "float32"}, "CUDA asvbot_"),
    ],
)
def test_cupy_runs_the_kernel_it_is_named_for(row, name, variant, kernel):
    call = ready(row, name, variant)
    call()
    kernels = BACKENDS[name].kernels(call)
    assert any(found.startswith(kernel) for found in kernels), kernels
    assert kernel.startswith("CUB") or not any(found.startswith("CUB") for found in kernels)


@pytest.mark.parametrize("name", ["cudnn-torch", "cuda-torch"])
def test_cudnn_logs_its_calls_only_when_it_is_on(name):
    row = convolution.Convolution.operator
    ready(row, name, {})
    script = "from asvbot_ops.convolution import Convolution\n"
    script += f"Convolution.time_forward.setup({name!r}, {row.quick})"
    env = {**os.environ, **kernel_logs.VARIABLES, "PYTHONPATH": os.pathsep.join(sys.path)}
    log = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert bool(kernel_logs.kernels_in(log.splitlines())) == (name == "cudnn-torch")
