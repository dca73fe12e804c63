"""Suites wherever they live."""

import pytest

from asvbot.config.finding import find_config
from asvbot.config.settings import SETTINGS_PATH
from asvbot.errors import UsageError
from tests.support.github import REPO
from tests.support.projects import Project, assert_refused

pytestmark = pytest.mark.slow

DOUBLED = {"track_cost": (1, 2)}


@pytest.mark.parametrize("folder", ["asv_benchmarks", "benchmarks/asv", "python/perf/asv"])
def test_the_one_config_is_found_in_any_folder(project, folder):
    config = project.path / folder / "asv.conf.json"
    foreign = ["env/pyvenv.cfg", "env/x/asv.conf.json", "vendor/.git", "vendor/asv.conf.json"]
    project.write({"asv.conf.json": None, config: "", "docs/a": "", **dict.fromkeys(foreign, "")})
    assert find_config(project.path) == find_config(project.path / "docs") == config

    project.write({"other/asv.conf.json": ""})
    with pytest.raises(UsageError, match=r"several configs.*other/asv\.conf\.json.*--config"):
        find_config(project.path)
    assert find_config(config.parent) == config


@pytest.fixture
def suite(project, tmp_path):
    """In a repository of its own, which names the project by a URL that is not ours."""
    suite = Project(tmp_path / "lib-benchmarks")
    suite.configure(repo="https://example.invalid/upstream/lib.git")
    suite.commit({"lib.py": None})
    project.write(dict.fromkeys(["asv.conf.json", "benchmarks/suite.py"]))
    project.write({"benchmarks/__init__.py": None, "pyproject.toml": ""})
    return suite


def test_a_suite_or_a_config_outside_the_repository(project, suite):
    project.branch({"lib.py": "COST = 2"})
    assert_refused(project.asvbot("compare"), 2, "--suite")
    assert project.values("--suite=../lib-benchmarks") == DOUBLED
    assert project.values("--config=../lib-benchmarks/asv.conf.json") == DOUBLED
    assert_refused(project.asvbot("list", f"--suite={suite.path.as_uri()}#gone"), 2, "URL#REF")
    assert_refused(project.asvbot("list", "--suite=https://me:pw@localhost/x"), 2, "login")


def test_the_bot_fetches_the_suite_that_the_base_branch_names(project, suite, github):
    url = f"{suite.path.as_uri()}#main"
    done = project.asvbot("init", "--action=some/asvbot@" + "a" * 40, "--suite", url)
    assert done.returncode == 0, done.stderr
    assert f"ok   config       asv.conf.json, from {url}" in project.asvbot("doctor").stdout
    project.branch({"lib.py": "COST = 2", SETTINGS_PATH: 'suite = "file:///elsewhere"'})
    github.open_pull()
    assert project.asvbot("pr", 1, "--repo", REPO, env=github.env()).returncode == 1
    (comment,) = github.state.comments
    assert "1 slower" in comment.body and suite.git.commit("HEAD")[:10] in comment.body
