"""Kernels and outputs, through the real command, on suites that print what a library would."""

import numpy as np
import pytest

from asvbot.measure.inspection.account import Account, Output
from asvbot.measure.inspection.outputs import difference
from asvbot.measure.process.worker.kernel_logs import kernels_in
from tests.support.projects import assert_refused

pytestmark = pytest.mark.slow

SUITE = """
    import ctypes, os
    def log(*kernels):
        for kernel in kernels if os.environ.get("ONEDNN_VERBOSE") else ():
            ctypes.CDLL(None).puts(f"onednn_verbose,v1,primitive,exec,cpu,{kernel},x".encode())
    NEW = lib.COST == 2
    def time_lost(): spend(1); log("reorder,jit", *["convolution,jit"] * (not NEW))
    def time_partly_lost(): spend(1); log("eltwise,jit", *["convolution,jit"] * (not NEW))
    def time_fused(): spend(1); log("convolution,jit", *["eltwise,jit"] * (not NEW))
    def time_gained(): spend(1); log(*["pooling,jit"] * NEW)
    def time_other_kernel():
        spend(lib.COST); log("pooling,ref" if NEW else "pooling,jit", *["reorder,jit"] * 2 * NEW)

    class Outputs:
        params = [["fast", "numpy"], ["right", "breaks", "was-wrong", "is-fixed", "raises"]]
        param_names = ["backend", "story"]
        def time_it(self, backend, story): spend(1 / lib.COST if story == "breaks" else 1)
        def asvbot_inspect(self, backend, story):
            assert not (NEW and story == "raises")
            wrong = {"breaks": NEW, "was-wrong": True, "is-fixed": not NEW}.get(story)
            return {"outputs": [[1.0, 2.0 + 1e-12 * NEW, 3.0 + bool(wrong and backend == "fast")]]}
"""


def test_findings_from_kernels_and_outputs(project):
    project.suite(SUITE, clock=True)
    project.branch({"lib.py": "COST = 2"})
    done = project.compare(r"--bench=time_[^i]|'fast'")
    found = {
        label: (case.verdict, case.is_worse, *(finding.kind for finding in case.findings))
        for label, case in done.cases.items()
    }
    assert found == {
        "time_lost": ("unchanged", True, "backend-lost"),
        "time_partly_lost": ("unchanged", True, "backend-lost"),
        "time_fused": ("unchanged", False),
        "time_gained": ("unchanged", False, "backend-gained"),
        "time_other_kernel": ("slower", True, "kernel-changed", "new-reorders"),
        "Outputs.time_it('fast', 'right')": ("unchanged", False),
        # It takes half the time, and is not praised for it.
        "Outputs.time_it('fast', 'breaks')": ("inconclusive", True, "output-differs"),
        "Outputs.time_it('fast', 'was-wrong')": ("unchanged", False, "output-differs"),
        "Outputs.time_it('fast', 'is-fixed')": ("unchanged", False),
        "Outputs.time_it('fast', 'raises')": ("inconclusive", False),
    }
    assert done.returncode == 1
    assert "from numpy: 1 of 3 values, such as 4 in place of 3" in done.stdout


def test_a_required_backend_that_is_missing_fails_the_run(project):
    project.suite(
        """
        def setup(backend):
            if backend == "cudnn": raise NotImplementedError("No card.")
        def time_it(backend): spend(1)
        time_it.params, time_it.param_names = ["cudnn", "numpy"], ["backend"]
        """,
        clock=True,
    )
    project.write({".asvbot/settings.toml": 'require_backends = ["cudnn"]'})
    project.branch()
    assert_refused(project.asvbot("compare"), 3, "require the backend 'cudnn'. No card.")
    assert project.compare("--hardware=cpu").verdicts == {"time_it('numpy')": "unaffected"}


@pytest.mark.parametrize(
    ("line", "kernel"),
    [
        ("mkldnn_verbose,exec,convolution,jit:avx2,forward,", "oneDNN convolution jit:avx2"),
        ("dnnl_verbose,exec,cpu,pooling,jit:avx,forward,", "oneDNN pooling jit:avx"),
        ("onednn_verbose,1693533460193.3,primitive,exec,cpu,rnn,ref,x,", "oneDNN rnn ref"),
        ("onednn_verbose,v1,primitive,create:cache_miss,cpu,rnn,ref,x,", None),
        ("onednn_verbose,v1,primitive,info,template:operation,engine,primitive,", None),
        (
            "I! CuDNN (v91002 17) function cudnnBackendExecute() called:",
            "cuDNN cudnnBackendExecute",
        ),
        ("I! CuDNN (v8500) function cudnnGetConvolutionForwardWorkspaceSize() called:", None),
    ],
)
def test_log_lines(line, kernel):
    assert list(kernels_in([line])) == [kernel] * bool(kernel)


@pytest.mark.parametrize(
    ("actual", "expected", "dtype", "differs"),
    [
        ([1, 100.01], [1, 100], "float32", False),
        ([1, 101], [1, 100], "float32", True),
        ([1, 101], [1, 100], "float16", False),
        ([1, 100.01], [1, 100], "float64", True),
        ([2**62 + 1], [2**62], "int64", True),
        ([np.nan, np.inf], [np.nan, np.inf], "float32", False),
        ([np.nan, 1], [1, 1], "float32", True),
        ([1e-3, 0], [0, 0], "float32", True),
        ([1, 1], [1, 1, 1], "float32", True),
    ],
)
def test_tolerance_goes_by_type(tmp_path, actual, expected, dtype, differs):
    def account(name, values):
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "0.npy", np.array(values, dtype))
        return Account(outputs=[Output(shape=[len(values)], dtype=dtype)], folder=tmp_path / name)

    assert bool(difference(account("a", actual), account("b", expected), True)) == differs
