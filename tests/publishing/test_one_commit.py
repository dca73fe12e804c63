"""GitHub keeps a check for a commit, while a result is for a commit and a base."""

import copy

import pytest

from asvbot.commands.pull_request import publish
from asvbot.github.client import Access
from asvbot.report.store import write_report
from tests.support.direct import Direct
from tests.support.github import REPO
from tests.support.pulls import PullRequest
from tests.support.reports import case, report

pytestmark = pytest.mark.slow

SLOWER = case("a", "slower", 1.5)


@pytest.fixture(params=["webhooks", "rings"])
def pull(request, project, github, examples):
    project.commit()
    project.git.run("branch", "stack")
    way = Direct(github, examples if request.param == "rings" else None)
    return PullRequest(project, github, examples, way, {"lib.py": "COST = 2"})


def twin_of(pull, github):
    twin = copy.copy(pull)
    twin.number = github.open_pull(pull.branch)
    twin.remote = github.state.pulls[twin.number]
    twin.remote.base = "stack"
    twin.send("opened")
    return twin


def test_it_passes_once_both_pull_requests_do(pull, github):
    pull.send("opened")
    pull.way.end(SLOWER)
    twin_of(pull, github).way.end(case("a"))
    assert (pull.checks[-1], pull.status) == ("action_required", "error")
    assert github.state.check_runs[-1]["output"]["title"].startswith("#1 has the same commit")
    pull.say("@asvbot accept It is worth it")
    assert (pull.checks[-1], pull.status) == ("success", "success")


def test_reopening_brings_back_the_failure(pull, github):
    pull.send("opened")
    pull.way.end(SLOWER)
    pull.remote.state = "closed"
    pull.send("closed")
    twin = twin_of(pull, github)
    twin.way.end(case("a"))
    assert pull.status == "success"
    twin.remote.state, pull.remote.state = "closed", "open"
    pull.send("reopened")
    assert (pull.checks[-1], pull.status) == ("failure", "failure")


@pytest.mark.parametrize(("is_fork", "check"), [(False, "queued"), (True, "action_required")])
def test_another_base_branch_needs_another_run(pull, is_fork, check):
    pull.remote.is_fork = is_fork
    pull.say(f"@asvbot run commit={pull.head}")
    former = pull.way.request
    pull.way.end(case("a"))
    assert pull.status == "success"
    pull.remote.base = "stack"
    edit = pull.event("opened") | {"action": "edited", "changes": {"base": {}}}
    pull.way.send("pull_request", edit)
    assert pull.checks[-1] == check and pull.status != "success"
    assert (pull.way.request.base_branch == "stack") != is_fork
    assert pull.way.end(case("a"), request=former).startswith("Not posted")


@pytest.mark.parametrize("verdict", ["slower", "unchanged"])
def test_a_run_under_conditions_neither_passes_nor_fails(pull, github, tmp_path, verdict):
    pull.send("opened")
    commits = {"head": pull.head, "base": github.state.git.commit("main")}
    made = report(case("a", verdict), **commits, conditions={"base": "A=1", "head": "A=2"})
    write_report(made, tmp_path / "report.json")
    access = Access("app-token", github.url, 0)
    posted = publish(access, REPO, pull.number, tmp_path / "report.json")
    assert "neither pass nor fail" in posted.remarks and not pull.remote.labels
    assert not {"success", "failure"} & {*pull.checks, pull.status}


@pytest.mark.parametrize("trait", ["is_fork", "is_draft"])
def test_a_pass_for_ignored_paths_does_not_outlive_its_base(pull, project, trait):
    project.git.run("branch", "--force", "stack", pull.head)
    pull.remote.base = "stack"
    pull.push({"README.md": "Words"})
    assert pull.status == "success"
    vars(pull.remote).update({"base": "main", trait: True})
    pull.way.send(
        "pull_request", pull.event("opened") | {"action": "edited", "changes": {"base": {}}}
    )
    assert (pull.checks[-1], pull.status) == ("queued", "pending")


@pytest.mark.parametrize("is_fork", [False, True])
def test_one_that_was_never_measured_holds_the_check(pull, github, is_fork):
    pull.remote.is_fork = is_fork
    pull.send("opened")
    pull.say("@asvbot cancel")
    twin_of(pull, github).way.end(case("a"))
    assert (pull.checks[-1], pull.status) == ("action_required", "error")
