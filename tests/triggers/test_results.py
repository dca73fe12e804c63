"""How a run ends, on reports made by hand."""

import pytest

from asvbot.choices import Hardware
from asvbot.errors import UsageError
from asvbot.judge.acceptances import identity
from asvbot.model import Finding
from asvbot.triggers import results
from tests.support.direct import Direct
from tests.support.github import REPO
from tests.support.pulls import PullRequest
from tests.support.reports import case

pytestmark = pytest.mark.slow


@pytest.fixture
def pull(project, github, examples):
    project.commit()
    return PullRequest(project, github, examples, Direct(github), {"lib.py": "COST = 2"})


@pytest.mark.parametrize("fields", [{"head": "c" * 40}, {"pull_request": f"{REPO}#2"}])
def test_a_report_for_something_else_is_refused(pull, fields):
    pull.send("opened")
    pull.way.end(case(), **fields)
    assert "about another pull request or commit" in pull.comment
    assert pull.checks == ["action_required"]


def test_a_missing_gpu_job_is_never_green(pull):
    pull.label("benchmark:gpu")
    pull.way.end(case())
    assert "Not all clear: 1 job with no result" in pull.comment and pull.checks == [
        "action_required"
    ]


def test_a_report_cannot_accept_itself_and_a_wrong_output_cannot_be_accepted(pull):
    pull.send("opened")
    wrong = case("b", findings=[Finding(kind="output-differs")])
    pull.way.end(case("a", "slower", 1.5, accepted=True), wrong)
    assert "1 slower, 1 with a fault" in pull.comment
    pull.say("@asvbot accept Intended")
    assert pull.checks == ["failure"] and "other faults still stand" in pull.comment


def test_a_clean_run_of_some_cases_does_not_clear_a_regression(pull):
    pull.send("opened")
    pull.way.end(case("a", "slower", 1.5))
    pull.say("@asvbot run bench=b")
    pull.way.end(case("b"))
    assert pull.checks == ["failure", "failure"] and pull.remote.labels


def test_a_replaced_run_of_the_same_commit_is_not_posted(pull):
    pull.send("opened")
    first = pull.way.request
    pull.label("benchmark:full")
    pull.way.end(case())
    assert pull.way.end(case("a", "slower", 2), request=first).startswith("Not posted")
    assert pull.way.request.size == "full" and pull.comment.startswith("**🟢")


def test_ten_thousand_slowdowns_fit_with_their_acceptance(pull):
    pull.send("opened")
    pull.way.end(*(case(f"é.time_{n}", "slower", 1.5 + n / 1e4) for n in range(10_000)))
    assert "time_9999" in pull.comment and "(https://bot.example/report) has them" in pull.comment
    pull.say("@asvbot accept " + "é" * 900)
    assert "other faults still stand" in pull.comment and len(pull.comment.encode()) <= 65_536


def test_a_personal_token_sets_a_status(pull, github):
    pull.way.token = "user-token"
    pull.send("opened")
    pull.way.end(case(), case("b", "inconclusive", 1.5))
    assert [status["state"] for status in github.state.statuses] == ["pending", "error"]


def test_settings_come_from_the_base_branch(pull, project):
    pull.head = project.commit({".asvbot/settings.toml": "[bot]\nautomatic = false"})
    pull.send("opened")
    assert pull.checks == ["queued"]
    project.git.run("checkout", "--quiet", "main")
    project.commit({".asvbot/settings.toml": "[bot.labels]\nperf = {gpu = true}"})
    pull.label("benchmark:gpu")
    assert pull.way.request.hardware == ("cpu",)
    pull.label("Perf")
    assert pull.way.request.hardware == ("cpu", "gpu")


def test_a_push_that_leaves_only_prose_is_run_to_clear_a_regression(pull):
    pull.send("opened")
    pull.way.end(case("a", "slower", 1.5))
    pull.push({"README.md": "Words"}, force=True)
    assert pull.checks == ["queued"] and pull.remote.labels
    pull.way.end(case("a", "unaffected", None))
    assert (pull.checks, pull.remote.labels) == (["success"], [])
    pull.push({"README.md": "More words"})
    assert pull.checks == ["skipped"] and "only ignored paths" in pull.comment


def test_bad_settings_are_said_once_on_the_pull_request(pull, project):
    project.git.run("checkout", "--quiet", "main")
    project.commit({".asvbot/settings.toml": "[bot]\nautomatc = true"})
    for _ in range(2):
        with pytest.raises(UsageError):
            pull.send("opened")
    (reply,) = pull.replies
    assert "'bot.automatc'. The nearest valid one is 'bot.automatic'" in reply


def test_a_maintainer_accepts_an_unknown_with_a_reason_for_one_commit(pull):
    cases = case("a", "slower", 1.5), case("b", "inconclusive", None)
    pull.send("opened")
    pull.way.end(*cases)
    pull.say("@asvbot accept It is worth it")
    assert pull.checks == ["action_required"] and "Not known: `b`" in pull.comment
    pull.say("@asvbot accept It is always noisy", by="triager")
    assert pull.checks == ["action_required"]
    pull.say("@asvbot accept It is always noisy")
    assert pull.checks == ["success"] and "`It is always noisy`" in pull.comment
    pull.push({"lib.py": "COST = 3"})
    pull.say("@asvbot accept Whatever comes")
    assert "nothing to accept" in pull.replies[-1]
    pull.way.end(*cases)
    assert pull.checks == ["action_required"]


def test_a_mistyped_filter_gets_a_reply_and_leaves_the_check_as_it_was(pull, github):
    pull.send("opened")
    pull.way.end(case("a"))
    pull.say("@asvbot run bench=cots")
    request = pull.way.request
    result = results.combine(request, {Hardware.CPU: request.measure(Hardware.CPU, {}, False)})
    results.finish(github.access(), request, result, pull.way.caller)
    assert "No case matches" in pull.replies[-1] and pull.checks[-1] == "success"
    assert pull.comment.startswith("**🟢") and "Every case" in pull.comment


def test_the_undecided_cases_and_the_worst_are_run_by_a_word(pull):
    pull.send("opened")
    cases = case("a", "slower", 1.5), case("b", "slower", 3), case("c", "inconclusive", None)
    pull.way.end(*cases, case("d"))
    for command, chosen in (("bisect worst", cases[1]), ("run undecided", cases[2])):
        pull.say(f"@asvbot {command}")
        assert pull.way.request.cases == (identity(chosen),) and pull.way.request.is_partial
    pull.way.end(case("c"))
    pull.say("@asvbot run undecided")
    assert pull.replies[-1].startswith("No case is undecided")
    pull.say('@asvbot run case="Conv.time_it(k=3, shape=8x8)"')
    assert pull.way.request.cases == ("Conv.time_it(k=3, shape=8x8)",)
