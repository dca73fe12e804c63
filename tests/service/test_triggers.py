"""Each trigger and fault, from GitHub's example payloads through the service to the comment."""

import functools

import pytest

from tests.support.github import GitHub
from tests.support.projects import Project
from tests.support.pulls import SUITE, PullRequest
from tests.support.reports import Rendered
from tests.support.service import Service
from tests.support.tools import eventually, program

pytestmark = pytest.mark.slow

SLOWER, SAME = {"lib.py": "COST = 2"}, {"lib.py": "COST = 1.0"}
RED, GREEN = "**🔴 Got worse: 1 slower", "**🟢 Nothing got worse. The check passes: 1 case timed"
LABEL = "performance regression"


@pytest.fixture(scope="module")
def bot(tmp_path_factory, examples):
    program("bwrap")
    folder = tmp_path_factory.mktemp("bot")
    project = Project(folder / "repo")
    project.suite(SUITE)
    project.commit()
    with GitHub.serving(project) as github, Service(github, folder) as github.way:
        github.way.start_worker("numpy,cub")
        github.way.start_server()
        github.open = functools.partial(PullRequest, project, github, examples, github.way)
        github.project = project
        yield github


@pytest.fixture(autouse=True)
def settled(bot):
    yield
    bot.way.settle()
    assert not bot.faults


def test_a_regression_is_announced_accepted_and_held_until_it_grows(bot):
    pull = bot.open(SLOWER)
    pull.send("opened")
    assert pull.comment.startswith("**⏳ Queued") and pull.checks == ["queued"]
    bot.way.settle()
    assert pull.comment.startswith(RED) and f"It came with `{pull.head[:10]}`" in pull.comment
    assert (pull.checks, pull.remote.labels) == (["failure"], [LABEL])
    assert [reply.split()[0] for reply in pull.replies] == ["@owner"]

    pull.say("@asvbot accept It fixes <b>a bug</b>, says @someone")
    assert (pull.checks[-1], pull.remote.labels) == ("success", [])
    pull.push({"other.py": ""})
    bot.way.settle()
    assert pull.comment.startswith("**🟢 Nothing else") and "1 slower and accepted" in pull.comment
    rendered = Rendered(pull.comment)
    assert "a bug" in str(rendered.code) and "@" not in rendered.prose and "b" not in rendered.tags

    pull.push({"lib.py": "COST = 3"})
    bot.way.settle()
    assert pull.comment.startswith(RED) and len(pull.replies) == 2


def test_a_force_push_cancels_the_stale_run_and_late_or_repeated_events_change_nothing(bot):
    pull = bot.open(SLOWER)
    stale = pull.send("opened")
    pushed = pull.push(SAME, force=True)
    pull.label("documentation")
    for payload in (stale, pushed):
        bot.way.send("pull_request", payload)
    bot.way.settle()
    assert pull.comment.startswith(GREEN) and (pull.checks, pull.replies) == (["success"], [])
    (old,) = (
        r for r in bot.state.check_runs if r["head_sha"] == stale["pull_request"]["head"]["sha"]
    )
    assert old["conclusion"] == "cancelled"
    bot.way.send("pull_request", pushed)
    assert pull.comment.startswith(GREEN) and pull.checks == ["success"]


def test_drafts_and_ignored_paths_are_left_alone(bot):
    draft = bot.open(SLOWER, is_draft=True)
    draft.send("opened")
    assert (draft.comment, draft.checks) == (None, [])
    draft.remote.is_draft = False
    draft.send("ready_for_review")
    assert draft.comment.startswith("**⏳")
    draft.remote.state = "closed"
    draft.send("closed")

    prose = bot.open({"README.md": "Words"})
    prose.send("opened")
    bot.way.settle()
    assert (prose.comment, prose.checks) == (None, ["skipped"])
    assert "cancelled, as the pull request is closed" in draft.comment
    assert draft.checks == ["cancelled"]


def test_a_fork_runs_only_the_commit_that_a_writer_approved(bot):
    pull = bot.open(SAME, is_fork=True)
    pull.send("opened", by="stranger")
    pull.label("benchmark", by="triager")
    pull.say("@asvbot run", by="stranger")
    assert "wait for a maintainer" in pull.comment and pull.checks == ["queued"]
    assert ["write access" in reply for reply in pull.replies] == [True, True]

    pull.label("benchmark:gpu")
    bot.way.settle()
    assert pull.comment.startswith("**🟢 Nothing got worse. The check passes: 2 cases timed")
    assert Rendered(pull.comment).rows[0][1:] == ["numpy", "cub"]

    pull.push(SLOWER)
    assert pull.comment.startswith("**⏸️") and pull.checks == ["queued"]
    # This comment was written before that push.
    pull.say("@asvbot run", at="2020-01-01T00:00:00Z")
    assert pull.checks == ["queued"]
    pull.say("@asvbot run")
    assert pull.checks == ["queued"]
    pull.say("@asvbot cancel")
    bot.way.settle()
    assert pull.comment.startswith("**⏹️") and pull.checks == ["cancelled"]


def test_a_push_that_we_have_not_seen_needs_its_commit_named(bot):
    pull = bot.open(SAME, is_fork=True)
    pull.say(f"@asvbot run commit={pull.head[:12]}")
    assert f"@asvbot run commit={pull.head}" in pull.replies[0] and "success" not in pull.checks
    pull.say(f"@asvbot run commit={pull.head}")
    assert pull.checks == ["queued"]
    pull.say("@asvbot cancel")


def test_a_mistyped_command_gets_a_hint_and_its_edit_one_run(bot):
    pull = bot.open(SAME, is_draft=True)
    pull.say("> @asvbot run\n\nWhat does that do?")
    pull.say("@asvbot help", by="stranger")
    comment = pull.say("@ASVbot rnu")
    assert "`@asvbot cancel`" in pull.replies[0] and "Did you mean `run`?" in pull.replies[1]
    command = "@ASVbot RUN bench=track_cost|$(false) backend=cub size=full base=main"
    pull.say(command, editing=comment)
    pull.say(f"{command}\nThanks", editing=comment)
    bot.way.settle()
    assert comment.reactions == ["confused", "eyes"] and len(pull.replies) == 2
    assert "In this run: 1 unchanged" in pull.comment and "--backend cub" in pull.comment
    assert "--size full" in pull.comment and pull.checks == ["action_required"]


@pytest.fixture
def broken_main(bot):
    git = bot.project.git
    git.run("checkout", "--quiet", "main")
    bot.project.commit({"lib.py": "raise SystemExit('<b>@someone</b>')"})
    yield
    git.run("update-ref", "refs/heads/main", "main~")


def test_a_failed_run_says_why_through_errors_and_the_loss_of_its_comment(bot, broken_main):
    pull = bot.open({"other.py": ""})
    copied = bot.state.add_comment(pull.number, "stranger", f"Mine\n<!-- asvbot {pull.head} -->")
    bot.fail("GET", 502, times=2)
    bot.fail("POST .*/comments", None, after_effect=True)
    pull.send("opened")
    assert pull.comment.startswith("**⏳")
    bot.state.comments[:] = [c for c in bot.state.comments if c.pull != pull.number or c is copied]
    bot.fail("POST .*/comments", 504, after_effect=True)
    bot.way.settle()
    assert pull.comment.startswith("**🟡 No result") and pull.checks[-1] == "action_required"
    assert "@someone" in str(Rendered(pull.comment).code) and copied.body.startswith("Mine")


def test_events_that_keep_failing_do_not_hold_up_another_pull_request(bot):
    broken = bot.open(SAME, is_draft=True)
    bot.fail(f"GET .*/pulls/{broken.number}$", 502, times=100_000)
    for _ in range(12):
        assert bot.way.post("pull_request", broken.event("synchronize")).ok
    healthy = bot.open(SAME, is_fork=True)
    assert bot.way.post("pull_request", healthy.event("opened")).ok
    eventually(lambda: healthy.comment)
    assert bot.way.busy("github") >= 12
    bot.faults.clear()


def test_a_merge_group_gets_its_check(bot):
    pull = bot.open({})
    pull.send("opened")
    assert pull.checks_of(pull.enqueue()) == ["success"]
