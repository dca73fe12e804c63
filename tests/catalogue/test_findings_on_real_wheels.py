"""`asvbot compare` on the catalogue, between real releases and builds of MXNet."""

import pytest

from asvbot.demo import repository
from asvbot.report.markdown import render
from asvbot.report.store import read_report
from tests.support.projects import Project, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(repository.why_not_mxnet() is not None, reason="MXNet does not run here"),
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
    """Commits tagged by the wheel that each installs."""
    folder = tmp_path_factory.mktemp("wheels")
    project = Project(folder / "unused")
    # The demo's own repository, whose two environments its test then finds built.
    project.git = repository.create(folder / "repo", repository.MXNET)
    project.path = project.git.path
    project.commit({"asvbot_ops/own.py": OWN_ROWS})
    project.git.run("tag", "1.8")
    project.commit({"requirements.txt": "mxnet-native==1.8.0.post0\nnumpy==1.23.5\n"})
    project.git.run("tag", "native")
    return project


def test_the_demo_measures_two_real_releases(tmp_path):
    done = run(
        "asvbot", "demo", r"--bench=activation.log_softmax.time_forward\('mkldnn'", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    report = read_report(tmp_path / "asvbot-demo/report.json")
    assert report.environments[0].package_changes == {"mxnet": ("1.7.0.post2", "1.8.0.post0")}
    # MXNet 1.8 gave it an MKLDNN kernel, which is several times quicker on any machine.
    assert [case.verdict for case in report.cases] == ["faster"]
    assert [finding.kind for finding in report.cases[0].findings] == ["backend-gained"]
    page = (tmp_path / "asvbot-demo/comment.html").read_text()
    assert "<code>activation.log_softmax</code></th>" in page and "🟢 <strong>" in page


def kinds(case):
    return [finding.kind for finding in case.findings]


def test_a_build_without_mkldnn_has_lost_its_backend(project):
    convolution = r"--bench=^conv\w+\.Convolution.time_forward\('mkldnn"
    done = project.compare("1.8", "native", convolution)
    (case,) = done.report.cases
    assert (done.returncode, kinds(case)) == (1, ["backend-lost"])
    assert "oneDNN convolution" in case.findings[0].detail


@pytest.fixture(scope="module")
def one_release(project):
    batch_norm = r"--bench=\.BatchNorm.time_forward\('(mkldnn|fallback)', .*, 1\)"
    others = r"--bench=\.(FusedGRU|floor|repeat_).time_forward\('(mkldnn|fallback|cudnn)'"
    env = {"DNNL_MAX_CPU_ISA": "AVX2"}
    return project.compare("1.8", "1.8", batch_norm, others, "--every-case", env=env)


def test_batch_norm_inference_is_slower_than_its_fallback(one_release):
    case = one_release.cases["normalization.BatchNorm.time_forward('mkldnn', (8, 32, 56, 56), 1)"]
    assert kinds(case) == ["slower-than-fallback"]
    assert not case.is_worse


def test_a_derived_row_runs_even_with_the_name_of_an_asv_attribute(one_release):
    assert min(one_release.values["registry.repeat_.time_forward('mkldnn', (192, 192))"]) > 0


def test_the_fused_gru_is_wrong_with_mkldnn_off(one_release):
    right, wrong = (
        one_release.cases[f"own.FusedGRU.time_forward('{backend}', (8, 16, 128))"]
        for backend in ("mkldnn", "fallback")
    )
    assert "output-differs" in kinds(wrong) and "from numpy" in wrong.findings[-1].detail
    assert "output-differs" not in kinds(right)


def test_the_comment_marks_a_fallbacks_time_and_names_a_missing_backend_once(one_release):
    text = render(one_release.report).text
    (floor,) = (line for line in text.splitlines() if "time_forward(shape=512\u00d7512)" in line)
    assert ["†" in cell for cell in floor.split("|")[2:4]] == [True, False]
    assert text.count("(cudnn)") == 1 and "`cudnn`" not in text
