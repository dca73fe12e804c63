import pytest

from asvbot.config.settings import SETTINGS_PATH
from tests.support.direct import Direct
from tests.support.pulls import PullRequest
from tests.support.reports import case

pytestmark = pytest.mark.slow


@pytest.fixture
def two(project, github, examples):
    project.commit()
    way = Direct(github)
    pulls = [PullRequest(project, github, examples, way, {f"{name}.py": ""}) for name in "ab"]
    return way, *pulls


def measuring(project):
    project.git.run("checkout", "--quiet", "main")
    project.commit({SETTINGS_PATH: "bot.measure_merge_groups = true"})


def state_of(github, commit):
    return [each["state"] for each in github.state.statuses if each["sha"] == commit][-1]


@pytest.mark.parametrize("token", ["app-token", "user-token"])
def test_a_group_passes_only_if_all_ahead_have(two, github, token):
    way, first, second = two
    way.token = token
    for pull, verdict in ((first, "slower"), (second, "unchanged")):
        pull.send("opened")
        way.end(case(verdict=verdict))
    assert state_of(github, second.enqueue()) == "success"
    assert state_of(github, second.enqueue(behind=first.enqueue())) == "error"
    assert "has not passed: #1." in github.state.statuses[-1]["description"]
    first.say("@asvbot accept It is worth it")
    assert state_of(github, second.enqueue(behind=first.enqueue())) == "success"


def test_a_forks_own_job_of_our_name_does_not_count(two, github):
    _, fork, _ = two
    run = {"name": "asvbot", "status": "completed", "conclusion": "success", "output": {}}
    github.state.check_runs.append(run | {"head_sha": fork.head, "app": "github-actions[bot]"})
    assert state_of(github, fork.enqueue()) == "error"


@pytest.mark.parametrize(("ratio", "state"), [(2.2, "success"), (3, "failure")])
def test_a_measured_group_keeps_what_its_pull_requests_had_accepted(
    two, project, github, ratio, state
):
    way, first, second = two
    for pull in (first, second):
        pull.send("opened")
        way.end(case("a", "slower", 1.5), case("b", "inconclusive", None))
        for _ in range(2):
            pull.say("@asvbot accept It is worth it")
    measuring(project)
    before, commit = second.comment, second.enqueue(behind=first.enqueue())
    assert state_of(github, commit) == "pending" and way.request.members == (1, 2)
    way.end(case("a", "slower", ratio), case("b", "inconclusive", None))
    assert state_of(github, commit) == state
    assert ("It holds #1, #2." in second.replies[-1]) == (state == "failure")
    assert (second.comment, second.status) == (before, "success")


def test_a_group_with_no_report_does_not_pass(two, project, github):
    way, pull, _ = two
    pull.send("opened")
    way.end(case())
    measuring(project)
    commit = pull.enqueue()
    way.end()
    assert state_of(github, commit) == "error" and "no report" in pull.replies[-1]


def test_a_group_keeps_its_base_and_is_silent_once_the_queue_has_dropped_it(two, project, github):
    way, first, second = two
    for pull in (first, second):
        pull.send("opened")
        way.end(case())
    measuring(project)
    base = project.git.commit("main")
    second.enqueue(behind=first.enqueue())
    assert way.request.base == base and not way.request.is_partial
    project.git.run("update-ref", "-d", way.request.group)
    assert way.end().startswith("Not posted") and not second.replies
