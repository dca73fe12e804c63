"""Which commits, which suite and which settings a comparison uses."""

import pytest

from tests.support.projects import Project

pytestmark = pytest.mark.slow


def snapshot(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_the_merge_base_is_the_baseline_and_the_repository_is_left_as_it_was(project):
    head = project.branch({"README": "Words."})
    fork_point = project.git.commit("main")
    project.git.run("checkout", "--quiet", "main")
    project.commit({"lib.py": "COST = 0.5"})
    project.git.run("checkout", "--quiet", "feature")
    project.write({"lib.py": "COST = 9", "notes.txt": "Not committed."})
    before = snapshot(project.path)
    done = project.compare()
    assert (done.returncode, done.verdicts) == (0, {"track_cost": "unaffected"})
    assert (done.report.base.commit, done.report.head.commit) == (fork_point, head)
    assert "Uncommitted changes are not measured" in done.stderr
    assert snapshot(project.path) == before


@pytest.mark.parametrize("repo", ["..", "https://example.invalid/owner/lib.git"])
def test_a_config_beside_the_suite_and_another_default_branch(project, repo):
    project.write({"asv.conf.json": None})
    project.configure("benchmarks/asv.conf.jsonc", repo=repo, benchmark_dir=".", branches=["trunk"])
    project.branch({"lib.py": "COST = 2"})
    project.git.run("branch", "--move", "main", "trunk")
    assert project.values() == {"track_cost": (1, 2)}


def test_a_suite_kept_in_a_repository_of_its_own(project, tmp_path):
    project.branch({"lib.py": "COST = 2"})
    apart = Project(tmp_path / "benchmarks-only")
    apart.git.run("remote", "add", "origin", "https://example.invalid/benchmarks-only")
    apart.configure(repo=project.path.as_uri())
    apart.suite("def track_apart(): return lib.COST")
    assert apart.values("main", "feature") == {"track_apart": (1, 2)}
    assert not list(apart.path.rglob("__pycache__"))


def test_settings_come_from_the_base_branch(project):
    project.suite("def track_noisy(): return lib.COST\ndef track_steady(): return lib.COST")
    project.write({".asvbot/settings.toml": "[thresholds]\nnoisy = 20"})
    project.branch({"lib.py": "COST = 1.1", ".asvbot/settings.toml": "threshold = 90"})
    done = project.compare()
    assert done.verdicts == {"track_noisy": "unchanged", "track_steady": "slower"}
    assert "Settings come from main" in done.stderr
    assert project.compare("--settings=.asvbot/settings.toml").returncode == 0
