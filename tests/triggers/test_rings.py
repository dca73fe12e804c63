"""The Action learns of a push or a label only from GitHub's API."""

import time
from dataclasses import replace

import pytest

from asvbot.triggers.order import Caller
from tests.support.direct import Direct
from tests.support.pulls import PullRequest
from tests.support.reports import case

pytestmark = pytest.mark.slow

LONG_AGO = "2020-01-01T00:00:00Z"


@pytest.fixture
def pull(project, github, examples):
    project.commit()
    return PullRequest(project, github, examples, Direct(github, examples), {"lib.py": "COST = 2"})


@pytest.fixture
def fork(pull):
    pull.remote.is_fork = True
    return pull


def test_only_what_is_new_starts_a_run(pull):
    pull.send("opened")
    first = pull.way.request
    pull.label("documentation")
    pull.send("synchronize")
    assert pull.way.request is first and pull.checks == ["queued"]
    pull.label("benchmark:full")
    assert pull.way.request.size == "full" and pull.checks == ["queued"]
    pull.say("@asvbot cancel")
    pull.label("question")
    assert pull.checks == ["cancelled"]
    pull.push({"lib.py": "COST = 3"})
    assert (pull.way.request.commit, pull.way.request.size) == (pull.head, "quick")
    pull.remote.state = "closed"
    pull.send("closed")
    assert pull.checks == ["cancelled"]
    pull.remote.state = "open"
    pull.send("reopened")
    assert pull.checks == ["cancelled", "queued"]


def test_a_fork_cannot_approve_itself_by_ringing_or_through_a_triager(fork):
    fork.send("opened")
    fork.remote.labels.append("benchmark")
    fork.send("labeled")
    fork.label("benchmark", by="triager")
    fork.label("benchmark:full", by="github-actions[bot]")
    assert fork.way.request is None and fork.status == "pending" and len(fork.replies) == 1
    fork.label("benchmark")
    approved = fork.head
    fork.push({"lib.py": "COST = 3"})
    fork.send("labeled")
    assert fork.way.request.commit == approved and (fork.checks, fork.status) == (
        ["queued"],
        "pending",
    )


@pytest.mark.parametrize("force", [False, True])
def test_a_push_between_a_label_and_its_ring_is_not_approved(fork, force):
    fork.send("opened")
    fork.remote.labels.append("benchmark")
    fork.note("labeled", label="benchmark", created_at=LONG_AGO)
    fork.push({"lib.py": "COST = 3"}, force=force)
    assert fork.way.request is None and f"commit={fork.head}" in fork.replies[0]


def test_a_commit_that_we_saw_and_that_was_hidden_from_the_maintainer_is_not_approved(fork):
    fork.send("opened")
    fork.note("head_ref_force_pushed", commit_id="b" * 40)
    fork.remote.labels.append("benchmark")
    fork.note("labeled", label="benchmark")
    fork.note("head_ref_force_pushed", commit_id=fork.head)
    fork.send("labeled")
    assert fork.way.request is None and f"commit={fork.head}" in fork.replies[0]


def test_a_label_on_a_fork_that_has_no_comment_yet_is_proved_by_its_workflow_run(fork):
    fork.remote.is_draft = True
    fork.send("opened")
    assert fork.comment is None
    fork.label("benchmark")
    assert fork.way.request.commit == fork.head


def test_a_ring_finds_the_pull_request_of_its_own_repository(fork, github):
    own = github.state.pulls[github.open_pull(fork.branch)]
    fork.send("opened")
    assert fork.way.request is None and "wait for a maintainer" in fork.comment
    assert [comment.pull for comment in github.state.comments] == [fork.number] != [own.number]


def test_re_running_a_workflow_repeats_only_its_own_run(fork):
    fork.way.caller = Caller(workflow_run=1)
    fork.send("opened")
    fork.way.caller = Caller(workflow_run=2)
    fork.label("benchmark:full")
    fork.way.end(case())
    first = fork.way.request
    fork.way.caller = Caller(workflow_run=1, attempt="2")
    fork.send("opened")
    assert fork.way.request is first and fork.status == "success"
    fork.way.caller = Caller(workflow_run=2, attempt="2")
    fork.send("labeled")
    assert fork.way.request.id != first.id and fork.way.request.size == "full"


@pytest.mark.parametrize("token", ["app-token", "user-token"])
def test_a_push_costs_at_most_forty_requests_however_many_pull_requests(pull, github, token):
    for _ in range(250):
        github.state.pulls[len(github.state.pulls) + 1] = replace(pull.remote, head="main")
    pull.way.token, counts = token, []
    for number, verdict in enumerate(("unchanged", "slower", "unchanged")):
        pull.way.caller = Caller(workflow_run=2 * number + 1)
        pull.push({"lib.py": f"COST = {number}.0"})
        replaced, pull.way.caller = pull.way.request, Caller(workflow_run=2 * number + 2)
        github.traffic.clear()
        pull.push({"lib.py": f"COST = {number}.5"})
        pull.way.end(case(), request=replaced)
        pull.way.end(case(verdict=verdict))
        counts.append(len(github.traffic))
    print(counts)
    assert max(counts) <= 40 and pull.status == "success"


def test_a_new_base_branch_cancels_the_workflow_run(pull, project, github):
    project.git.run("branch", "stack", "main")
    github.state.workflow_runs.append(running := {"id": 7, "status": "in_progress"})
    pull.way.caller = Caller(workflow_run=7)
    pull.send("opened")
    time.sleep(1)  # Two rings of one second count as one.
    pull.remote.base, pull.way.caller = "stack", Caller(workflow_run=8)
    pull.send("synchronize")
    assert running["conclusion"] == "cancelled" and pull.way.request.base_branch == "stack"


def test_the_checks_summary_has_the_decision_the_worst_rows_and_the_link(pull, github):
    pull.send("opened")
    pull.way.end(*(case(f"é.time_{n}", "slower", 1.5 + n / 1e3) for n in range(3000)))
    summary = github.state.check_runs[-1]["output"]["summary"]
    assert summary.startswith("**🔴") and "time_2999" in summary and len(summary.encode()) < 65_536
    assert summary.endswith("(https://bot.example/report)")
