import zipfile

import pytest

from asvbot.demo import repository
from asvbot.report.store import read_report
from tests.support.projects import ROOT, run


@pytest.mark.installs
@pytest.mark.skipif(repository.why_not_mxnet() is not None, reason="MXNet 1.7 does not run here")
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
    assert "<code>activation.log_softmax.time_forward('mkldnn', (512, 512))</code></td>" in page


def test_a_platform_with_no_wheel_is_named(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    assert "no wheel for this platform (Darwin arm64)" in repository.why_not_mxnet()


def test_every_demo_makes_the_same_commits_so_that_builds_are_reused(tmp_path):
    first, second = (repository.create(tmp_path / name, repository.NUMPY) for name in "ab")
    assert first.commit("upgrade") == second.commit("upgrade") != first.commit("main")


@pytest.mark.installs
def test_the_wheel_holds_the_templates_the_worker_and_the_catalogue(tmp_path):
    assert run("build", "--outdir", tmp_path, cwd=ROOT).returncode == 0
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    templates = {f"asvbot/templates/{path.name}" for path in (ROOT / "templates").iterdir()}
    assert names >= templates | {"asvbot/measure/worker/launch.py", "asvbot_ops/harness/cases.py"}
