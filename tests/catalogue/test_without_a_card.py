"""What can be checked of the GPU backends with real CuPy and no GPU."""

import json
import platform
import shutil
import subprocess
from ctypes.util import find_library

import pytest

from asvbot_ops.harness.backends.on_cupy import kernels_in
from tests.support.environments import python_with, run_script

pytestmark = pytest.mark.slow

needs_cupy = pytest.mark.skipif(platform.system() != "Linux", reason="CuPy's wheels are for Linux")


@pytest.fixture(scope="module")
def cupy_python(tmp_path_factory):
    packages = [
        "cupy-cuda12x==14.3.0",
        "nvidia-cuda-nvrtc-cu12",
        "nvidia-cuda-runtime-cu12",
        "scipy",
    ]
    return python_with(tmp_path_factory.mktemp("cupy"), *packages)


@needs_cupy
def test_both_cross_entropy_kernels_compile_in_every_type(cupy_python):
    script = """
        import json, pathlib, cupy
        from cupy.cuda import nvrtc
        from asvbot_ops import loss
        site = pathlib.Path(cupy.__file__).parents[1]
        folders = [site / "nvidia/cuda_runtime/include"]
        for name in ("cub", "thrust", "libcudacxx", "libcudacxx/include"):
            folders.append(site / "cupy/_core/include/cupy/_cccl" / name)
        options = ["--std=c++17", "-arch=compute_90", *(f"-I{folder}" for folder in folders)]
        built = {}
        for dtype in loss.TYPES:
            program = nvrtc.createProgram(loss.cuda_source(dtype), "loss.cu", [], [])
            try:
                nvrtc.compileProgram(program, options)
            except nvrtc.NVRTCError:
                raise SystemExit(nvrtc.getProgramLog(program))
            built[dtype] = nvrtc.getPTX(program).decode()
        print(json.dumps(built))
        """
    built = json.loads(run_script(cupy_python, script))
    assert list(built) == ["float32", "float64", "float16"]
    for ptx in built.values():
        _, atomic, block = ptx.split(".entry ")
        assert atomic.startswith("asvbot_atomic_") and ("atom." in atomic or "red." in atomic)
        assert block.startswith("asvbot_cub_") and "shfl.sync" in block and "atom." not in block


@needs_cupy
@pytest.mark.skipif(
    bool(shutil.which("nvidia-smi"))
    and not subprocess.call("nvidia-smi", stdout=subprocess.DEVNULL),
    reason="there is a GPU",
)
def test_every_gpu_case_skips_with_a_reason(cupy_python):
    script = """
        import itertools, json
        from asvbot_ops.harness import benchmarks
        from asvbot_ops.harness.backends import BACKENDS
        from asvbot_ops.harness.derived.coverage import written_rows
        reasons = {}
        for row in written_rows():
            for method in vars(benchmarks(row)[row.name]).values():
                for params in itertools.product(*getattr(method, "params", [[]])):
                    if BACKENDS[params[0]].on_gpu:
                        try:
                            method.setup(*params)
                            raise SystemExit(f"{row.name} ran on {params}")
                        except NotImplementedError as reason:
                            reasons[params[0]] = str(reason).partition(":")[0]
        print(json.dumps(reasons))
        """
    reason = "CuPy finds no GPU" if find_library("cuda") else "There is no NVIDIA driver."
    assert json.loads(run_script(cupy_python, script)) == {
        **dict.fromkeys(["cub", "cub-block", "cupy"], reason),
        **dict.fromkeys(["cuda", "cudnn"], "MXNet is not installed."),
        **dict.fromkeys(["cuda-torch", "cudnn-torch"], "PyTorch is not installed."),
    }


@needs_cupy
def test_every_cupy_row_runs_on_numpys_arrays(cupy_python):
    script = """
        import importlib, itertools, json, cupy, numpy as np
        from asvbot_ops.harness.backends import BACKENDS, on_cupy
        from asvbot_ops.harness.backends.base import as_list
        from asvbot_ops.harness.cases import prepare
        from asvbot_ops.harness.derived import coverage, from_cupy
        on_cupy.CuPy._load = lambda self: np
        derived, ran = from_cupy.coverage().derived, {}
        # The cross entropy is CUDA source, which another test compiles.
        written = [r for r in coverage.written_rows() if r.cupy and "Entropy" not in r.name]
        for row in [*written, *derived.values()]:
            shape = (64, 256) if row.name in derived and row not in written else row.quick
            for values in itertools.product(*row.variants.values()):
                variant = dict(zip(row.variants, values))
                if "row_sparse" in values:
                    continue
                outputs = as_list(prepare(row, "forward", "cupy", shape, variant)())
                actual = BACKENDS["cupy"].to_numpy(outputs[0])
                assert np.isfinite(actual).all(), row.name
                if row.numpy:
                    expected = prepare(row, "forward", "numpy", shape, variant)()
                    np.testing.assert_allclose(actual, expected, 1e-3, 1e-4, err_msg=row.name)
                ran[row.name] = list(row.cupy_backends)
        for module, names in on_cupy.CUB_ENTRIES.items():
            assert all(callable(getattr(importlib.import_module(module), n)) for n in names)
        assert on_cupy.entries_reached(lambda: None) == []
        ufuncs = {id(each) for each in vars(cupy).values() if isinstance(each, cupy.ufunc)}
        assert ufuncs <= {id(getattr(cupy, name)) for name in derived}
        print(json.dumps(ran))
        """
    ran = json.loads(run_script(cupy_python, script))
    assert ran["argmax"] == ["cub", "cub-block", "cupy"] and ran["nanmin"] == ["cub-block", "cupy"]
    assert ran["histogram"] == ran["cumprod"] == ["cub", "cupy"] and len(ran) > 125


def test_kernel_names_are_sorted_by_library():
    labels = [
        "_ZN3cub17CUB_200800_SM_90018DeviceReduceKernelINS0_6PolicyEEEvT_",
        "cupy_cub_sum_pass1",
        "cupy_sum",
    ]
    graph = "".join(f'"node_{n}"[label="{n}\\n{label}\\n"];' for n, label in enumerate(labels))
    assert kernels_in(graph) == [
        "CUB DeviceReduceKernel",
        "CUB cupy_cub_sum_pass1",
        "CUDA cupy_sum",
    ]
