"""The catalogue on real MXNet and PyTorch, in the environment that the root config builds."""

import itertools
import json
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from asvbot.demo.repository import why_not_mxnet
from asvbot.git import Repository
from asvbot.measure.inspection.account import Account, Output
from asvbot.measure.inspection.outputs import difference
from asvbot.measure.process.worker import kernel_logs
from asvbot_ops.harness.derived.from_mxnet.traits import NOT_TIMED
from tests.support.projects import IDENTITY, ROOT, run_asv

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(why_not_mxnet() is not None, reason="MXNet does not run here"),
]

BACKENDS = ("mkldnn", "fallback", "onednn-torch", "native-torch", "numpy")
KERNELS = {
    "convolution.Convolution": "convolution",
    "convolution.DepthwiseConvolution": "convolution",
    "convolution.Deconvolution": "deconvolution",
    "convolution.Pooling": "pooling",
    "normalization.BatchNorm[1]": "batch_normalization",
    "normalization.BatchNorm[-1]": "batch_normalization",
    "dense.FullyConnected": "inner_product",
    "recurrent.LSTM": "rnn",
    "recurrent.GRU": "rnn",
    "activation.softmax": "softmax",
    "activation.relu": "eltwise",
    "models.ResidualNetwork": "convolution",
}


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
    cases = r"--bench=convolution\.Convolution.time_forward\('(mkldnn|onednn-torch)'"
    return path, run_asv("continuous", "--quick", cases, "HEAD~", "HEAD", cwd=path)


def in_environment(checkout, *arguments):
    (python,) = checkout[0].glob(".asv/env/*/bin/python")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "benchmarks"), "OMP_NUM_THREADS": "1"}
    env |= kernel_logs.VARIABLES if arguments[0] != "-c" else {}
    return subprocess.run([python, *arguments], env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def probes(checkout, tmp_path_factory):
    """By backend and case: its kernels and its outputs. Any case that raises fails this."""
    found, file = {}, tmp_path_factory.mktemp("probes") / "found"
    for backend in BACKENDS:
        script = Path(__file__).with_name("probe.py")
        done = in_environment(checkout, script, backend, kernel_logs.__file__, file)
        assert done.returncode == 0, done.stderr[-3000:]
        found[backend] = pickle.loads(file.read_bytes())
    return found


def test_asv_continuous_runs_two_commits(checkout):
    path, done = checkout
    assert "SIGNIFICANTLY" in done.stdout, done.stdout + done.stderr
    files = [file for file in path.glob(".asv/results/*/*.json") if file.name != "machine.json"]
    results = [json.loads(file.read_text())["results"] for file in files]
    assert len(results) == 2
    for result in results:
        ((times, (backends, _), *_),) = result.values()
        timed = [name for name, time in zip(backends, times, strict=True) if (time or 0) > 0]
        assert timed == ["'mkldnn'", "'onednn-torch'"]


def test_every_registered_operator_is_timed_or_has_a_reason(checkout, probes):
    script = """if True:
        import ctypes, json, mxnet as mx
        from asvbot_ops.harness.derived.coverage import written_rows
        operators = {}
        for name in mx.operator.get_all_registered_operators():
            mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle := ctypes.c_void_p()))
            operators.setdefault(handle.value, []).append(name)
        print(json.dumps([[*operators.values()], [n for r in written_rows() for n in r.covers]]))
        """
    operators, written = json.loads(in_environment(checkout, "-c", script).stdout)
    forward = [set(names) for names in operators if "backward" not in str(names).lower()]
    ran = {label for label, case in probes["mkldnn"].items() if "skipped" not in case}
    assert ran == probes["mkldnn"].keys()
    untimed = [
        names
        for names in forward
        if names.isdisjoint(written)
        and ran.isdisjoint(
            f"registry.{name.lstrip('_')}{end} forward" for name in names for end in ("", "_")
        )
    ]
    assert sorted(name for names in untimed for name in names & NOT_TIMED.keys()) == sorted(
        NOT_TIMED
    )
    assert len(untimed) == len(NOT_TIMED) <= 0.05 * len(forward)


def test_an_operator_with_no_rule_is_timed_or_named_as_lacking_inputs(checkout):
    script = """if True:
        from asvbot_ops.harness import benchmarks
        from asvbot_ops.harness.derived.from_mxnet import listing, rows
        rows._RULES.clear()
        for signature in listing.registry():
            if signature.name in ("LRN", "erf"):
                (case,) = benchmarks(row := rows.row(signature)).values()
                try:
                    case.time_forward.setup("mkldnn", row.quick)
                    print(row.name, "runs")
                except NotImplementedError as reason:
                    print(reason)
        """
    lacking, timed = in_environment(checkout, "-c", script).stdout.splitlines()[:2]
    assert lacking.startswith("LRN lacks inputs") and timed == "erf runs"


def test_mkldnn_cases_run_its_kernels(probes):
    for (operator, kernel), way in itertools.product(KERNELS.items(), ("forward", "backward")):
        kernels = probes["mkldnn"][f"{operator} {way}"]["kernels"]
        assert any(name.startswith(f"oneDNN {kernel}") for name in kernels), (operator, kernels)
    assert not probes["mkldnn"]["elementwise.floor forward"]["kernels"]


def test_a_derived_case_that_runs_mkldnn_has_its_fallback(probes):
    accelerated = {name for name, case in probes["mkldnn"].items() if case["kernels"]}
    alone = {name for name in accelerated - probes["fallback"].keys() if "registry" in name}
    assert all("quantize" in name or "WithReLU" in name for name in alone), alone


@pytest.mark.parametrize("backend", ["fallback", "native-torch"])
def test_fallback_cases_run_none(probes, backend):
    assert {name for name, case in probes[backend].items() if case.get("kernels")} == set()


def test_pytorch_runs_onednn_and_each_case_that_does_has_its_native_twin(probes):
    accelerated = {name for name, case in probes["onednn-torch"].items() if case.get("kernels")}
    rows = ("convolution.Convolution", "convolution.ChannelsLastConvolution", "recurrent.LSTM")
    assert {f"{row} {way}" for row in rows for way in ("forward", "backward")} <= accelerated
    assert accelerated <= probes["native-torch"].keys()


def test_pytorchs_registry_is_read_whole_and_over_250_operators_run_both_ways(checkout, probes):
    script = """if True:
        import json, torch
        from asvbot_ops.harness.derived.from_torch import listing, rows
        for overloads in listing.registry().values():
            for ours in overloads:
                packet = getattr(torch.ops.aten, ours.name)
                theirs = getattr(packet, ours.overload or "default")._schema.arguments
                expected = [(each.name, each.has_default_value()) for each in theirs]
                assert [each[1:] for each in ours.arguments] == expected, ours
        found, on_gpu = rows.coverage(), rows.coverage(on_gpu=True)
        assert found.derived.keys() == on_gpu.derived.keys()
        assert {*found.written, *found.derived, *found.gaps} == listing.registry().keys()
        print(json.dumps([*found.derived]))
        """
    done = in_environment(checkout, "-c", script)
    assert done.returncode == 0, done.stderr
    cases = probes["onednn-torch"]
    skipped = {name for name, case in cases.items() if "skipped" in case}
    assert skipped == {"elementwise.Cast['int32'] backward"}
    derived = json.loads(done.stdout)
    assert all(
        {f"registry_torch.{n}{end} forward" for end in ("", "_")} & cases.keys() for n in derived
    )
    assert sum(f"registry_torch.{name} backward" in cases for name in derived) >= 250


def test_a_build_that_has_onednn_off_is_not_switched_on(checkout):
    script = """if True:
        import torch
        from asvbot_ops.convolution import Convolution
        torch.backends.mkldnn.enabled = False
        Convolution.time_forward.setup("onednn-torch", (2, 2, 4, 4))
        print(torch.backends.mkldnn.enabled)
        """
    assert in_environment(checkout, "-c", script).stdout == "False\n"


def test_every_backend_computes_the_same_thing(probes, tmp_path):
    def account(case, folder):
        folder.mkdir(exist_ok=True)
        for position, (_, dtype, content) in enumerate(case["outputs"]):
            np.save(folder / f"{position}.npy", np.frombuffer(content, dtype))
        outputs = [Output(shape=shape, dtype=dtype) for shape, dtype, _ in case["outputs"]]
        return Account(outputs=outputs, folder=folder, tolerance=case.get("tolerance"))

    differing, compared = {}, 0
    with_reference = [(backend, "numpy") for backend in BACKENDS[:4]]
    for backend, reference in [BACKENDS[:2], BACKENDS[2:4], *with_reference]:
        for name, case in probes[backend].items():
            if case.get("outputs") and (other := probes[reference].get(name, {})).get("outputs"):
                accounts = account(case, tmp_path / "ours"), account(other, tmp_path / "theirs")
                differing[name, backend, reference] = difference(*accounts, same_types=False)
                compared += 1
    assert {key: found for key, found in differing.items() if found} == {}
    assert compared > 600


def test_a_timed_call_waits_for_the_engine(checkout):
    # MXNet finds this error in its engine's thread, so it surfaces only in a call that waits.
    script = """if True:
        from asvbot_ops.harness.cases import prepare
        from asvbot_ops.harness.operator import Operator
        failing = Operator("x", lambda nd, x: nd.random.normal(0, -1, (2, 2)), None)
        prepare(failing, "forward", "mkldnn", (1,), {})()
        """
    assert "in waitall" in in_environment(checkout, "-c", script).stderr


def test_one_process_refuses_the_second_backend(checkout):
    script = """if True:
        from asvbot_ops.elementwise import floor
        for backend in ("mkldnn", "fallback"):
            floor.time_forward.setup(backend, (2, 2))
        """
    assert "already loaded MXNet" in in_environment(checkout, "-c", script).stderr
