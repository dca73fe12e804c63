"""The catalogue on real MXNet, in the environment that this repository's own config builds."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from asvbot.demo.repository import why_not_mxnet
from asvbot.git import Repository
from tests.support.projects import IDENTITY, ROOT, run

pytestmark = [
    pytest.mark.installs,
    pytest.mark.skipif(why_not_mxnet() is not None, reason="MXNet does not run here"),
]

KERNELS = {
    "Convolution": "convolution",
    "Deconvolution": "deconvolution",
    "Pooling": "pooling",
    "BatchNorm[1]": "batch_normalization",
    "BatchNorm[-1]": "batch_normalization",
    "FullyConnected": "inner_product",
    "LSTM": "rnn",
    "softmax": "softmax",
    "log_softmax": "softmax",
    "relu": "eltwise",
}
WITHOUT_KERNEL = {"Embedding", "floor", "tile", "sum", "norm", "Cast['float16']", "sgd_update"}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """Two commits of the suite and config as they are on disk, run through `asv continuous`."""
    path = tmp_path_factory.mktemp("checkout")
    for name in ("asv.conf.json", "pyproject.toml"):
        shutil.copy(ROOT / name, path)
    shutil.copytree(ROOT / "benchmarks", path / "benchmarks")
    git = Repository(path)
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("add", "--all")
    for _ in range(2):
        git.run(
            "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", "A change", env=IDENTITY
        )
    # asv would write its machine file into the real home folder.
    entry = "from asv import machine, main; "
    entry += "machine.MachineCollection.get_machine_file_path = lambda: 'machine.json'; main.main()"
    (path / "own_asv.py").write_text(entry)
    assert run("own_asv", "machine", "--yes", cwd=path).returncode == 0
    cases = r"--bench=\.Convolution.time_\w+\('mkldnn'"
    return path, run("own_asv", "continuous", "--quick", cases, "HEAD~", "HEAD", cwd=path)


def in_mxnet(checkout, *arguments):
    (python,) = checkout[0].glob(".asv/env/*/bin/python")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "benchmarks"), "DNNL_VERBOSE": "1"}
    return subprocess.run([python, *arguments], env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def probes(checkout):
    """By backend and case: the kernels in MKLDNN's log during one call, and the probe's figures."""
    found = {}
    for backend in ("mkldnn", "fallback"):
        done = in_mxnet(checkout, Path(__file__).with_name("probe.py"), backend)
        assert done.returncode == 0, done.stderr
        cases, case = found.setdefault(backend, {}), {"end": True}
        for line in done.stdout.splitlines():
            if line.startswith("probe "):
                facts = json.loads(line[6:])
                case = (
                    cases.setdefault(facts["start"], {"kernels": set()})
                    if "start" in facts
                    else case
                )
                case.update(facts)
            elif line.startswith("dnnl_verbose,exec,") and "end" not in case:
                case["kernels"].add(line.split(",")[3])
    return found


def test_asv_continuous_runs_two_commits(checkout):
    path, done = checkout
    assert "SIGNIFICANTLY" in done.stdout, done.stdout + done.stderr
    files = [file for file in path.glob(".asv/results/*/*.json") if file.name != "machine.json"]
    results = [json.loads(file.read_text())["results"] for file in files]
    assert len(results) == 2
    for result in results:
        assert [row[0][0] > 0 for row in result.values()] == [True, True]


def test_mkldnn_cases_run_its_kernels(probes):
    assert {name.split()[0] for name in probes["mkldnn"]} == KERNELS.keys() | WITHOUT_KERNEL
    for name, case in probes["mkldnn"].items():
        kernels, operator = case["kernels"] - {"reorder"}, name.split()[0]
        if operator in WITHOUT_KERNEL:
            assert not kernels, name
        else:
            assert any(kernel.startswith(KERNELS[operator]) for kernel in kernels), (name, kernels)


def test_fallback_cases_run_none(probes):
    assert probes["fallback"].keys() == probes["mkldnn"].keys()
    assert {
        name: case["kernels"] for name, case in probes["fallback"].items() if case["kernels"]
    } == {}


def test_every_backend_computes_the_same_thing(probes):
    for name, case in probes["mkldnn"].items():
        fallback = probes["fallback"][name]
        assert max(case["gap"], fallback["gap"]) < 1e-3, name
        if name.endswith("backward"):
            assert case["projection"] == pytest.approx(fallback["projection"], rel=1e-2), name


def test_a_timed_call_waits_for_the_engine(checkout):
    # MXNet finds this error in its engine's thread, so it surfaces only in a call that waits.
    script = """if True:
        from asvbot_ops.harness.cases import prepare
        from asvbot_ops.harness.operator import Operator
        failing = Operator("x", lambda nd, x: nd.random.normal(0, -1, (2, 2)), None)
        prepare(failing, "forward", "mkldnn", (1,), {})()
        """
    assert "in waitall" in in_mxnet(checkout, "-c", script).stderr


def test_one_process_refuses_the_second_backend(checkout):
    script = """if True:
        from asvbot_ops.elementwise import floor
        for backend in ("mkldnn", "fallback"):
            floor.time_forward.setup(backend, (2, 2))
        """
    assert "already loaded MXNet" in in_mxnet(checkout, "-c", script).stderr
