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
from asvbot_ops.harness.card import card
from asvbot_ops.harness.cases import prepare
from asvbot_ops.harness.derived import from_cupy
from asvbot_ops.harness.derived.coverage import written_rows
from asvbot_ops.harness.derived.from_torch import rows as from_torch
from asvbot_ops.harness.stopwatch import Stopwatch

pytestmark = pytest.mark.slow

ON_A_CARD = ("cub", "cub-block", "cupy", "cudnn-torch", "cuda-torch")


def ready(row, name, variant, direction="forward"):
    try:
        return prepare(row, direction, name, row.quick, variant)
    except NotImplementedError as reason:
        (pytest.fail if os.environ.get("ASVBOT_REQUIRE_GPU") else pytest.skip)(str(reason))


def cases_of(rows, name):
    for row in (row for row in rows if BACKENDS[name].runs(name, row, "forward")):
        for values in itertools.product(*row.variants.values()):
            yield row, dict(zip(row.variants, values, strict=True))


@pytest.mark.parametrize("name", ON_A_CARD)
def test_every_row_runs_and_has_its_references_output(name):
    ready(reduction.sum.operator, name, {})
    derived = from_torch.coverage(on_gpu=True) if "torch" in name else from_cupy.coverage()
    backend, problems = BACKENDS[name], {}
    for row, variant in cases_of([*written_rows(), *derived.derived.values()], name):
        try:
            actual = backend.to_numpy(
                as_list(prepare(row, "forward", name, row.quick, variant)())[0]
            )
            if row.numpy:
                expected = np.asarray(prepare(row, "forward", "numpy", row.quick, variant)())
                tolerance = row.tolerance or (2e-2 if expected.dtype == "float16" else 1e-3)
                floor = tolerance * np.abs(expected).mean()
                np.testing.assert_allclose(actual, expected, tolerance, floor)
            if row.gradients and "torch" in name and variant.get("dtype") != "int32":
                backend.to_numpy(prepare(row, "backward", name, row.quick, variant)()[0])
        except NotImplementedError:
            assert variant.get("storage") == "row_sparse", row.name
        except Exception as error:  # One run on a card should show them all.
            problems[row.name, *variant.values()] = repr(error)[:300]
    assert problems == {}


@pytest.mark.parametrize("name", ["cupy", "cuda-torch"])
def test_device_time_is_a_part_of_wall_time(name):
    row = reduction.sum.operator
    ready(row, name, {})
    call = prepare(row, "forward", name, row.full, {})
    wall, device = (Stopwatch(call, card(), on_device, cold_l2=True) for on_device in (False, True))
    for _ in range(20):
        wall(), device()
    assert 0 < device.seconds() < wall.seconds()


@pytest.mark.parametrize(
    ("row", "name", "variant", "kernel"),
    [
        (reduction.sum.operator, "cub", {}, "CUB Device"),
        (reduction.sum.operator, "cub-block", {}, "CUB cupy_cub_"),
        (reduction.sum.operator, "cupy", {}, "CUDA cupy_sum"),
        (reduction.cumsum.operator, "cub", {}, "CUB Device"),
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
