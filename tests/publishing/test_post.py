"""One fault costs one thing."""

import pytest

from asvbot.choices import Hardware
from asvbot.commands.pull_request import publish
from asvbot.errors import AsvbotError
from asvbot.report.store import write_report
from tests.support.direct import Direct
from tests.support.github import REPO
from tests.support.pulls import PullRequest
from tests.support.reports import case, report

pytestmark = pytest.mark.slow

SLOWER, LABEL = case("a", "slower", 1.5), "performance regression"


@pytest.fixture
def pull(project, github, examples):
    project.commit()
    return PullRequest(project, github, examples, Direct(github), {"lib.py": "COST = 2"})


@pytest.mark.parametrize("status", [403, 422])
def test_a_label_that_is_refused_costs_neither_comment_nor_check(pull, github, status):
    pull.send("opened")
    github.fail("POST .*/labels", status)
    assert "Could not add the label" in pull.way.end(SLOWER)
    assert pull.comment.startswith("**🔴") and pull.checks == ["failure"]


def test_templates_that_cannot_be_read_cost_only_their_wording(pull, github):
    pull.send("opened")
    github.fail("GET .*/contents/.asvbot/templates", 502, times=4)
    with pytest.raises(AsvbotError, match=r"Could not read \.asvbot/templates"):
        pull.way.end(SLOWER)
    assert pull.comment.startswith("**🔴") and pull.checks == ["failure"]


def test_a_check_that_is_made_and_answered_with_500_is_made_once(pull, github):
    github.fail("POST .*/check-runs", 500, times=6, after_effect=True)
    pull.send("opened")
    pull.way.end(case())
    assert pull.checks == ["success"]


def test_a_check_that_keeps_failing_stops_no_run_and_is_set_by_the_next_event(pull, github):
    github.fail("POST .*/check-runs", 500, times=6)
    pull.send("opened")
    with pytest.raises(AsvbotError, match="Could not set the check"):
        pull.way.end(SLOWER)
    assert pull.comment.startswith("**🔴") and (pull.checks, pull.remote.labels) == ([], [LABEL])
    pull.label("question")
    assert pull.checks == ["failure"] and len(pull.replies) == 1


def test_a_job_of_the_pull_request_that_takes_our_name_is_not_taken_for_ours(pull, github):
    output = {"title": "", "summary": ""}
    job = {"name": "asvbot", "head_sha": pull.head, "app": "github-actions[bot]", "output": output}
    github.state.check_runs.append(job | {"status": "completed", "conclusion": "success"})
    pull.send("opened")
    pull.way.end(SLOWER)
    assert pull.checks == ["success", "failure"] and pull.status == "failure"


def test_the_cpus_result_is_posted_while_the_gpu_is_awaited(pull):
    pull.label("benchmark:gpu")
    pull.way.end(case(), awaited=[Hardware.GPU])
    assert "1 unchanged" in pull.comment and "🟢" not in pull.comment and pull.checks == ["queued"]
    pull.way.end(case(), on_gpu=[case(params={"backend": "cub"})])
    assert pull.comment.startswith("**🟢") and pull.checks == ["success"]
    assert pull.way.end(case(), awaited=[Hardware.GPU]).startswith("Not posted")


def test_deleting_the_comment_clears_nothing(pull, github):
    pull.send("opened")
    pull.way.end(SLOWER)
    github.state.comments.clear()
    pull.say("@asvbot run bench=b")
    pull.way.end(case("b"))
    assert (pull.checks[-1], pull.remote.labels) == ("failure", [LABEL])
    assert "A regression still stands" in pull.comment and "The check passes" not in pull.comment


def test_publish_sets_the_check_and_the_label_or_says_what_it_could_not(pull, project, github):
    def post(*cases, token="app-token", **fields):
        ends = {"head": pull.head, "base": project.git.commit("main")}
        write_report(report(*cases, **ends | fields), project.report_file)
        flags = [project.report_file, "--repo", REPO, "--pr", 1]
        done = project.asvbot("publish", *flags, env=github.env(token))
        assert done.returncode == 0, done.stderr
        return done.stdout

    said = post(SLOWER, token="comment-token")
    assert all(f"`{scope}: write`" in said for scope in ("checks", "statuses", "issues"))
    assert pull.comment.startswith("**🔴") and pull.checks == []
    post(case("b"), selection="--bench=b")
    assert (pull.checks, pull.remote.labels) == (["failure"], [LABEL])
    assert "neither pass nor fail" in post(case("a"), case("b"), base=pull.head)
    assert (pull.checks, pull.remote.labels) == (["failure"], [LABEL])
    post(case("a"), case("b"))
    assert (pull.checks, pull.remote.labels) == (["success"], [])


def test_a_report_on_another_branch_blames_nobody(pull, project, github):
    project.git.run("checkout", "--quiet", "-b", "other", "main")
    for head in (project.commit({"other": ""}), "c" * 40):
        ends = {"head": head, "base": project.git.commit("main")}
        write_report(report(SLOWER, **ends), project.report_file)
        assert (
            "neither pass nor fail"
            in publish(github.access(), REPO, 1, project.report_file).remarks
        )
        assert (pull.checks, pull.remote.labels) == ([], [])


def test_a_regression_that_the_comment_never_got_still_stands_at_its_size(pull, github):
    pull.say("@asvbot run size=full")
    github.fail("PATCH .*/comments", 502, times=100)
    with pytest.raises(AsvbotError, match="Could not post the comment"):
        pull.way.end(SLOWER)
    github.faults.clear()
    pull.push({"lib.py": "COST = 3"})
    pull.way.end(case("a"))
    assert pull.checks == ["failure"] and "`@asvbot run size=full`" in pull.comment
    pull.say("@asvbot run size=full")
    pull.way.end(case("a"))
    assert (pull.checks[-1], pull.remote.labels) == ("success", [])


def test_a_filtered_run_is_not_shown_as_an_all_clear(pull):
    pull.say("@asvbot run bench=a")
    pull.way.end(case("a"))
    assert pull.checks == ["action_required"] and "still needs a run" in pull.comment
    assert "🟢" not in pull.comment and "The check passes" not in pull.comment
