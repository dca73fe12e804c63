"""The GPU backends' outputs and dispatch. Without a card they skip, unless a GPU is required."""

import functools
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


def cases_of(kind, rows):
    for row, name in itertools.product(rows, ON_A_CARD):
        runs = BACKENDS[name].runs(name, row, "forward")
        for values in itertools.product(*row.variants.values()) if runs else ():
            label = "-".join(map(str, [kind, row.name, name, *values]))
            yield pytest.param(row, name, dict(zip(row.variants, values, strict=True)), id=label)


def median_of(stopwatch):
    readings = [stopwatch() or stopwatch.seconds() for _ in range(31)]
    return np.median(np.diff(readings))


@pytest.mark.parametrize("name", ["cupy", "cuda-torch"])
def test_device_time_is_a_part_of_wall_time_and_a_graph_has_the_least(name):
    call = ready(reduction.sum.operator, name, {})
    wall, device = (Stopwatch(call, card(), each, cold_l2=False) for each in (False, True))
    graph = device.in_graph(BACKENDS[name].captured)
    assert 0 < median_of(graph) < median_of(device) < median_of(wall)


def test_device_time_agrees_with_cupys_benchmark():
    ready(reduction.sum.operator, "cupy", {})
    profiler, cupy = pytest.importorskip("cupyx.profiler"), sys.modules["cupy"]
    # Theirs includes the wait for the launch, so the kernel has to be a long one.
    call = functools.partial(cupy.exp, cupy.ones(1 << 28, "float32"))
    theirs = np.median(profiler.benchmark(call, n_repeat=50).gpu_times)
    assert median_of(Stopwatch(call, card(), True, False)) == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize("size", [1 << 16, 1 << 24, 1 << 27])
def test_device_time_agrees_with_tritons_do_bench(size):
    ready(reduction.sum.operator, "cuda-torch", {})
    testing, torch = pytest.importorskip("triton.testing"), sys.modules["torch"]
    call = torch.ones(size, device="cuda").exp
    # It flushes the L2 before each call, and its form with a graph does not.
    cold, warm = (Stopwatch(call, card(), True, cold_l2) for cold_l2 in (True, False))
    ours = [median_of(cold), median_of(warm.in_graph(BACKENDS["cuda-torch"].captured))]
    benches = testing.do_bench, testing.do_bench_cudagraph
    theirs = [bench(call, return_mode="median") / 1000 for bench in benches]
    assert ours == pytest.approx(theirs, rel=0.05)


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
    kernels = kernel_logs.kernels_in(log.splitlines())
    assert any(each.startswith("cuDNN") for each in kernels) == (name == "cudnn-torch")


# Last, since there are hundreds and the time may run out.
@pytest.mark.parametrize(
    ("row", "name", "variant"),
    [
        *cases_of("written", written_rows()),
        *cases_of("derived", from_cupy.coverage().derived.values()),
        *cases_of("derived", from_torch.coverage(on_gpu=True).derived.values()),
    ],
)
def test_a_row_runs_and_has_its_references_output(row, name, variant):
    ready(reduction.sum.operator, name, {})
    if variant.get("storage") == "row_sparse" and "torch" not in name:
        pytest.skip("CuPy has no row-sparse storage.")
    backend = BACKENDS[name]
    actual = backend.to_numpy(as_list(ready(row, name, variant)())[0])
    assert actual.size
    if row.numpy:
        expected = np.asarray(ready(row, "numpy", variant)())
        tolerance = row.tolerance or (2e-2 if expected.dtype == "float16" else 1e-3)
        np.testing.assert_allclose(actual, expected, tolerance, tolerance * np.abs(expected).mean())
    if row.gradients and "torch" in name and variant.get("dtype") != "int32":
        assert backend.to_numpy(ready(row, name, variant, "backward")()[0]).size
