import pytest

from asvbot.commands import pull_request
from asvbot.errors import AsvbotError
from asvbot.github.board import Board
from asvbot.github.comment import Comments
from asvbot.github.pulls import Pull
from asvbot.report.store import write_report
from tests.support.github import REPO
from tests.support.reports import case, report


@pytest.fixture
def head(project, github):
    commit = project.branch()
    github.open_pull()
    return commit


def post(github, text, commit, token="app-token"):
    return Comments(Pull.open(github.access(token), REPO, 1)).write(Board("", text, commit))


def first_lines(github):
    return [comment.body.partition("\n")[0] for comment in github.state.comments]


@pytest.mark.parametrize("token", ["app-token", "user-token"])
def test_ours_is_found_past_the_first_page_and_a_copy_is_left_alone(github, head, token):
    for _ in range(120):
        github.state.add_comment(1, "someone-else", f"copy\n<!-- asvbot {head} -->")
    post(github, "first", head, token)
    post(github, "second", head, token)
    assert first_lines(github) == ["copy"] * 120 + ["second"]


def test_a_reply_that_quotes_ours_is_left_alone(github, head):
    github.state.add_comment(1, "bench-account", f"reply\n> <!-- asvbot {head} -->")
    post(github, "result", head, "user-token")
    assert first_lines(github) == ["reply", "result"]


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("after_effect", [True, False])
def test_a_post_of_unknown_fate_ends_in_one_comment(github, head, status, after_effect):
    github.fail("POST", status, after_effect=after_effect)
    assert post(github, "result", head)
    assert first_lines(github) == ["result"]


def test_a_deleted_comment_is_made_again(github, head):
    post(github, "first", head)
    github.state.comments.clear()
    post(github, "second", head)
    assert first_lines(github) == ["second"]


def test_a_late_result_does_not_replace_the_current_one(project, github, head):
    post(github, "current", project.commit())
    assert publish(project, github, case(), head=head).startswith("Not posted")
    assert first_lines(github) == ["current"]


def publish(project, github, *cases, head):
    write_report(report(*cases, head=head, base=project.git.commit("main")), project.report_file)
    return pull_request.publish(github.access(), REPO, 1, project.report_file).remarks


def test_a_result_for_an_older_commit_is_not_shown_as_green(project, github, head):
    project.commit()
    publish(project, github, case(), head=head)
    assert first_lines(github)[0].startswith("**🟡 Out of date")
    assert "🟢" not in github.state.comments[0].body


@pytest.mark.slow
def test_ten_thousand_cases_are_accepted(project, github, head):
    publish(
        project, github, *(case(f"é.time_{n}", "slower", 1.5) for n in range(10_000)), head=head
    )
    assert "10000 slower" in first_lines(github)[0]


@pytest.mark.parametrize("fault", ["outage", "rate limit"])
def test_github_being_unavailable_is_one_message(project, github, head, fault):
    if fault == "outage":
        github.fail("GET", 503, times=50)
    else:
        github.state.requests_left = 0
    with pytest.raises(AsvbotError, match="To post it again: asvbot publish") as error:
        publish(project, github, case(), head=head)
    assert error.value.status == 3
