"""`init`, `doctor` and `--version`."""

import json
import re
import subprocess
import tomllib
from importlib import metadata
from unittest import mock

import pytest
from packaging.requirements import Requirement

from asvbot.action import setup
from asvbot.action.setup import DOORBELL_PATH, WORKFLOW_PATH
from asvbot.config.settings import SETTINGS_PATH, parse_settings
from asvbot.errors import UsageError
from tests.support.github import REPO
from tests.support.index import pyproject
from tests.support.projects import ROOT, assert_refused
from tests.support.tools import program

ACTION = "--action=owner/asvbot@" + "a" * 40
PATHS = (WORKFLOW_PATH, DOORBELL_PATH, setup.WEEKLY_PATH)


@pytest.mark.slow
def test_the_workflows_pass_actionlint_and_zizmor(project):
    assert project.asvbot("init", ACTION).returncode == 0
    files = [root / path for root in (project.path, ROOT) for path in PATHS]
    for command in ([program("actionlint")], [program("zizmor"), "--offline", ROOT / "action.yml"]):
        done = subprocess.run([*command, *files], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_init_loses_nothing_and_this_repository_runs_what_it_writes(project):
    assert project.asvbot("init", "--action=./").returncode == 0
    assert all((project.path / path).read_text() == (ROOT / path).read_text() for path in PATHS)
    settings = project.path / SETTINGS_PATH
    assert parse_settings(settings.read_text(), "").bot.config.name == "asv.conf.json"
    settings.write_text("threshold = 5")
    assert_refused(project.asvbot("init", ACTION), 2, "--force")
    assert project.asvbot("init", ACTION, "--force").returncode == 0
    assert settings.read_text() == "threshold = 5"


def test_init_keeps_the_gpu_runner(project):
    assert project.asvbot("init", ACTION, "--gpu-runner=big,h100").returncode == 0
    assert project.asvbot("init", ACTION, "--force").returncode == 0
    assert '["big", "h100"]' in (project.path / WORKFLOW_PATH).read_text()


def test_a_path_install_is_pinned_to_its_commit_on_github_or_says_what_is_missing(
    project, monkeypatch
):
    commit = project.commit()
    installed = mock.Mock(read_text=lambda name: json.dumps({"url": project.path.as_uri()}))
    monkeypatch.setattr(metadata, "distribution", lambda name: installed)
    monkeypatch.chdir(project.path)
    project.git.run("remote", "add", "origin", "git@github.com:some/asvbot.git")
    with pytest.raises(UsageError, match=f"--action OWNER/NAME@COMMIT\nIts commit is {commit}"):
        setup.set_up(None, None, None, None, False)
    project.git.run("update-ref", "refs/remotes/origin/main", commit)
    setup.set_up(None, None, None, None, False)
    assert f"uses: some/asvbot@{commit}" in (project.path / WORKFLOW_PATH).read_text()


def test_version(project):
    assert project.asvbot("--version").stdout == f"asvbot {metadata.version('asvbot')}\n"


def doctor(project, env=None):
    done = project.asvbot("doctor", "--repo", REPO, env=env)
    to_fix = re.findall(r"^FIX +(\w+) +(.*)", done.stdout, re.M)
    assert done.returncode == (2 if to_fix else 0), done.stderr
    return dict(to_fix), done.stdout


def test_doctor_names_each_thing_to_fix_until_none_is_left(project, github):
    project.configure(environment_type="virtualenv", pythons=["3.99"], benchmark_dir="gone")
    project.write({SETTINGS_PATH: "treshold = 3", WORKFLOW_PATH: "on: push"})
    to_fix, said = doctor(project)
    assert list(to_fix) == ["settings", "config", "workflow"]
    assert "lacks python3.99. A run fetches it" in said and "init --force" in said
    assert "Set GITHUB_TOKEN" in said

    project.configure()
    project.branch({SETTINGS_PATH: ""})
    project.asvbot("init", ACTION, "--force")
    project.commit()
    github.state.allowed_actions = "local_only"
    to_fix, said = doctor(project, github.env("user-token"))
    assert list(to_fix) == ["workflow", "Actions"] and "GitHub's main lacks" in to_fix["workflow"]
    assert "create benchmark," in said and "asvbot is not required on main" in said

    project.git.run("branch", "--force", "main")
    github.state.allowed_actions, github.state.required_checks = "all", ["asvbot"]
    to_fix, said = doctor(project, github.env("user-token"))
    assert not to_fix and "asvbot is required on main" in said
    assert re.search(r"ok +cases +HEAD builds, and has 1 case:\s+suite.track_cost", said)
    assert "administrator" in doctor(project, github.env("read-only-token"))[1]
    assert "401" in doctor(project, github.env("wrong"))[0]["GitHub"]


def test_doctor_says_what_does_not_import(project):
    project.suite("import absent", module="more")
    project.commit()
    to_fix, said = doctor(project)
    assert to_fix["cases"].startswith("more:") and "No module named 'absent'" in said


def test_doctor_reads_the_workflow_and_looks_for_the_pythons(project, github):
    project.asvbot("init", ACTION)
    whole = (project.path / WORKFLOW_PATH).read_text()
    for text, said in (
        ("garbage: [", "not valid YAML"),
        (whole.replace("step: publish", "step: publsh"), "lacks a trigger or step"),
        (whole.replace('["main"]', '["other"]'), "set `branches` to main"),
    ):
        project.commit({WORKFLOW_PATH: text})
        assert said in doctor(project, github.env("user-token"))[0]["workflow"]
    project.configure(environment_type="uv", pythons=["3.99"], benchmark_dir="gone")
    assert re.search("note Pythons +This machine lacks python3.99", doctor(project)[1])
    project.configure(environment_type="existing:/no/python")
    assert "no program /no/python" in doctor(project)[0]["Pythons"]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["pytest", "asv"])
def test_a_project_with_no_benchmarks_gets_a_suite_that_runs(project, form):
    project.write(dict.fromkeys(["asv.conf.json", "benchmarks/suite.py", "benchmarks/__init__.py"]))
    project.commit({"pyproject.toml": pyproject()})
    assert_refused(project.asvbot("init", ACTION), 2, "--starter pytest or --starter asv")
    assert "put a call into lib" in project.asvbot("init", ACTION, f"--starter={form}").stdout
    done = project.compare("--uncommitted", "--threshold=50")
    assert len(done.cases) == 2 and all(case.pairs for case in done.cases.values())
    assert [each.package for each in done.report.imports] == ["lib"]


def test_the_locks_agree_with_the_project_and_with_each_other():
    def pins(name):
        lines = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / f"bot/locks/{name}.txt").read_text(), re.M)
        return set(lines)

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for each in map(Requirement, declared["project"]["dependencies"]):
        versions = [version for name, version in pins("measuring") if name == each.name]
        assert versions and all(map(each.specifier.contains, versions)), "Run bot/locks/update."
    assert pins("posting") | pins("uv") <= pins("measuring")
    assert {*declared["dependency-groups"]["posting"]} <= dict(pins("posting")).keys()
