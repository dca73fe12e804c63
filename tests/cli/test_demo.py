import zipfile

import pytest

from asvbot.demo import repository
from tests.support.projects import ROOT, run


def test_a_platform_with_no_wheel_is_named(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    assert "no wheel for this platform (Darwin arm64)" in repository.why_not_mxnet()


def test_every_demo_makes_the_same_commits_so_that_builds_are_reused(tmp_path):
    first, second = (repository.create(tmp_path / name, repository.NUMPY) for name in "ab")
    assert first.commit("upgrade") == second.commit("upgrade") != first.commit("main")


@pytest.mark.slow
def test_the_wheel_holds_the_templates_the_worker_and_the_catalogue(tmp_path):
    assert run("build", "--outdir", tmp_path, cwd=ROOT).returncode == 0
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    templates = {f"asvbot/templates/{path.name}" for path in (ROOT / "templates").iterdir()}
    assert names >= templates | {
        "asvbot/measure/process/worker/launch.py",
        "asvbot/host/sharing.py",
        "asvbot_ops/harness/cases.py",
    }
