import subprocess

import pytest

from asvbot.action.setup import WORKFLOW_PATH
from asvbot.config.settings import SETTINGS_PATH, parse_settings
from tests.support.actions import Actions
from tests.support.projects import ROOT, assert_refused
from tests.support.pulls import SUITE, PullRequest
from tests.support.tools import program

ACTION = "--action=owner/asvbot@" + "a" * 40


def test_the_workflows_pass_actionlint_and_zizmor(project):
    assert project.asvbot("init", ACTION).returncode == 0
    files = [project.path / WORKFLOW_PATH, ROOT / WORKFLOW_PATH]
    for command in ([program("actionlint")], [program("zizmor"), "--offline", ROOT / "action.yml"]):
        done = subprocess.run([*command, *files], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_init_loses_nothing_and_this_repository_runs_what_it_writes(project):
    assert_refused(project.asvbot("init"), 2, "--action OWNER/NAME@COMMIT")
    assert project.asvbot("init", "--action=./").returncode == 0
    workflow, settings = project.path / WORKFLOW_PATH, project.path / SETTINGS_PATH
    assert workflow.read_text() == (ROOT / WORKFLOW_PATH).read_text()
    assert parse_settings(settings.read_text(), "").bot.config.name == "asv.conf.json"
    settings.write_text("threshold = 5")
    assert_refused(project.asvbot("init", ACTION), 2, "--force")
    assert project.asvbot("init", ACTION, "--force").returncode == 0
    assert settings.read_text() == "threshold = 5"


@pytest.fixture
def pull(project, github, examples, tmp_path):
    program("bwrap")
    project.suite(SUITE)
    actions = Actions(project, github, tmp_path)
    project.commit()
    return PullRequest(project, github, examples, actions, {"lib.py": "COST = 2"}, is_fork=True)


@pytest.mark.installs
def test_the_steps_own_command_lines_take_a_fork_to_its_comment(pull):
    pull.way.in_process = False
    pull.label("benchmark")
    pull.way.settle()
    assert (
        pull.comment.startswith("**🔴")
        and "github.example/owner/lib/actions/runs/7" in pull.comment
    )
    assert "Got worse" in pull.way.summary.read_text()


@pytest.mark.installs
def test_a_rate_limit_leaves_the_summary_and_a_second_attempt_posts(pull, github):
    payload = pull.event("labeled") | {"label": {"name": "benchmark"}}
    pull.way.send("pull_request", payload)
    github.state.requests_left = 0
    pull.way.settle()
    assert "rate limit" in pull.way.errors[0] and "Got worse" in pull.way.summary.read_text()

    github.state.requests_left = 5000
    pull.way.send("pull_request", payload, attempt=2)
    # As when the runner is lost before it uploads.
    pull.way.waiting[0][1].clear()
    pull.way.settle()
    assert "It ended with no report" in pull.comment and pull.checks == ["cancelled", "failure"]
