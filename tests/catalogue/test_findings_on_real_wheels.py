"""`asvbot compare` on the catalogue, between real releases and builds of MXNet."""

import shutil

import pytest

from asvbot.demo.repository import why_not_mxnet
from asvbot.report.markdown import render
from tests.support.projects import ROOT, Project

pytestmark = [
    pytest.mark.installs,
    pytest.mark.skipif(why_not_mxnet() is not None, reason="MXNet does not run here"),
]

# The fused operator on both backends, as a project that had not been warned would write it.
OWN_ROWS = """
    import dataclasses
    from .harness import benchmarks
    from . import recurrent
    fused = dataclasses.replace(recurrent.GRU.operator, name="FusedGRU", fallback=None)
    globals().update(benchmarks(fused))
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Three commits, tagged by the wheel that each installs."""
    project = Project(tmp_path_factory.mktemp("wheels") / "repo")
    ignore = shutil.ignore_patterns("__pycache__", "registry.py")
    shutil.copytree(ROOT / "benchmarks/asvbot_ops", project.path / "ops", ignore=ignore)
    project.configure(
        benchmark_dir="ops",
        environment_type="uv",
        pythons=["3.11"],
        matrix={"env_nobuild": {"OMP_NUM_THREADS": "1", "DNNL_MAX_CPU_ISA": "AVX2"}},
        build_command=[],
        install_command=["python -m pip install -r {build_dir}/requirements.txt"],
        uninstall_command=[],
    )
    wheels = {"1.7": "mxnet==1.7.0.post2", "1.8": "mxnet==1.8.0.post0"}
    for tag, wheel in {**wheels, "native": "mxnet-native==1.8.0.post0"}.items():
        project.commit({"requirements.txt": f"{wheel}\nnumpy==1.23.5\n", "ops/own.py": OWN_ROWS})
        project.git.run("tag", tag)
    return project


def kinds(case):
    return [finding.kind for finding in case.findings]


def test_a_build_without_mkldnn_has_lost_its_backend(project):
    done = project.compare("1.8", "native", r"--bench=^conv\w+\.Convolution.time_forward\('mkldnn")
    (case,) = done.report.cases
    assert (done.returncode, kinds(case)) == (1, ["backend-lost"])
    assert "oneDNN convolution" in case.findings[0].detail


@pytest.fixture(scope="module")
def upgrade(project):
    batch_norm = r"--bench=\.BatchNorm.time_forward\('(mkldnn|fallback)', .*, -?1\)"
    others = r"--bench=(FusedGRU|floor).time_forward\('(mkldnn|fallback|cudnn)'"
    return project.compare("1.7", "1.8", batch_norm, others, "--threshold=900")


def test_batch_norm_on_the_last_axis_gains_a_kernel(upgrade):
    case = upgrade.cases["normalization.BatchNorm.time_forward('mkldnn', (8, 32, 56, 56), -1)"]
    assert "backend-gained" in kinds(case)


def test_batch_norm_inference_is_slower_than_its_fallback(upgrade):
    case = upgrade.cases["normalization.BatchNorm.time_forward('mkldnn', (8, 32, 56, 56), 1)"]
    assert kinds(case) == ["slower-than-fallback"]
    assert not case.is_worse


def test_the_fused_gru_is_wrong_with_mkldnn_off(upgrade):
    right, wrong = (
        upgrade.cases[f"own.FusedGRU.time_forward('{backend}', (8, 16, 128))"]
        for backend in ("mkldnn", "fallback")
    )
    assert "output-differs" in kinds(wrong) and "from numpy" in wrong.findings[-1].detail
    assert "output-differs" not in kinds(right)


def test_the_comment_marks_a_fallbacks_time_and_names_a_missing_backend_once(upgrade):
    text = render(upgrade.report).text
    (floor,) = (line for line in text.splitlines() if "time_forward(shape=(512, 512))" in line)
    assert ["†" in cell for cell in floor.split("|")[2:4]] == [True, False]
    assert text.count("cudnn") == 1 and "has no CUDA" in text
