"""`asvbot pr` and `asvbot publish`, with the real PyGithub over HTTP."""

import re
import shlex

import pytest

from asvbot.github.board import Board
from asvbot.report.store import write_report
from tests.support.github import REPO
from tests.support.projects import assert_refused
from tests.support.reports import case, report


def pr(project, github, token="app-token"):
    return project.asvbot("pr", 1, "--repo", REPO, env=github.env(token))


def test_one_comment_follows_the_pull_request(project, github):
    project.branch({"lib.py": "COST = 2"})
    github.open_pull()
    assert pr(project, github).returncode == 1
    (comment,) = github.state.comments
    assert comment.body.startswith("**🔴 Got worse: 1 slower")

    project.commit({"lib.py": "COST = 1.0"})
    assert pr(project, github).returncode == 0
    assert comment.body.startswith("**🟢 Nothing got worse. The check passes: 1 case timed")

    project.commit({"lib.py": "import gone"})
    assert pr(project, github).returncode == 1
    assert comment.body.startswith("**🔴 Got worse: 1 broken") and "gone" in comment.body
    assert [each for each in github.state.comments if Board.read(each.body)] == [comment]


@pytest.mark.slow
def test_the_pull_request_gets_no_token_and_no_say_in_the_rules(project, github):
    project.suite(
        """
        import os, pathlib
        def track_cost(): return lib.COST
        def track_token_sightings():
            parent = pathlib.Path(f"/proc/{os.getppid()}")
            places = [parent / "environ", parent / "cmdline", parent / "cwd/.git/config"]
            seen = [str(os.environ).encode(), *(p.read_bytes() for p in places if p.exists())]
            assert not any(b"app-" + b"token" in text for text in seen)
            return 0
        """
    )
    project.write({".asvbot/templates/foot.md.j2": "\ufeffFrom base: {{ run.counts.slower }}"})
    project.branch({".asvbot/templates/foot.md.j2": "From head"})
    project.configure(regressions_thresholds={".*": 9})
    project.commit({"lib.py": "COST = 2", ".asvbot/settings.toml": "threshold = 900"})
    github.open_pull()
    assert pr(project, github).returncode == 1
    (comment,) = github.state.comments
    assert "Got worse: 1 slower. " in comment.body and "Also: 1 unaffected." in comment.body
    assert "From base: 1" in comment.body and "From head" not in comment.body


@pytest.mark.slow
def test_a_failed_post_keeps_the_report_and_says_how_to_post_it(project, github):
    project.branch({"lib.py": "COST = 2"})
    github.open_pull()
    summary = project.path.with_name("summary.md")
    env = github.env("read-only-token") | {"GITHUB_STEP_SUMMARY": str(summary)}
    failed = project.asvbot("pr", 1, "--repo", REPO, env=env)
    assert "| `suite.track_cost` |" in summary.read_text()
    assert_refused(failed, 2, "pull-requests: write", "The report is kept")
    command = shlex.split(re.search("again: asvbot (.*)", failed.stderr)[1])
    assert project.asvbot(*command, env=github.env()).returncode == 0
    assert "1 slower" in github.state.comments[0].body


@pytest.mark.parametrize(
    ("token", "repo", "number", "words"),
    [
        ("", REPO, 1, "GITHUB_TOKEN is not set"),
        ("wrong", REPO, 1, "401 Bad credentials"),
        ("app-token", REPO, 7, "404 Not Found"),
        ("app-token", "owner/other", 1, "404 Not Found"),
        ("app-token", "owner/../user", 1, "OWNER/NAME"),
    ],
)
def test_bad_usage(project, github, token, repo, number, words):
    write_report(report(case(), head=project.branch()), project.report_file)
    github.open_pull()
    for command in (["publish", project.report_file, "--pr", number], ["pr", number]):
        assert_refused(project.asvbot(*command, "--repo", repo, env=github.env(token)), 2, words)
    assert github.state.comments == []


@pytest.mark.slow
def test_a_looser_threshold_or_a_mistyped_filter_changes_nothing_that_stands(project, github):
    def run(*flags):
        done = project.asvbot("pr", 1, "--repo", REPO, *flags, env=github.env())
        return done.returncode, github.state.statuses[-1]["state"], github.state.comments[0].body

    project.branch({"lib.py": "COST = 2"})
    github.open_pull()
    run()
    *ends, comment = run("--threshold=900")
    assert ends == [1, "failure"] and comment.startswith("**🔴") and "looser rules" in comment
    project.commit({"lib.py": "COST = 1.0"})
    *ends, comment = run()
    assert ends == [0, "success"] and run("--bench=cots") == (2, "success", comment)


@pytest.mark.slow
def test_a_run_that_meets_its_time_limit_posts_what_it_has(project, github):
    project.suite(
        """
        import os, time
        def track_cost(): return lib.COST
        def track_stalls():
            runs = len(os.listdir(os.environ["ASV_RUNS"]))
            time.sleep(600 * (runs > 11))
            os.mkdir(os.path.join(os.environ["ASV_RUNS"], str(os.getpid())))
            return 1 / min(runs, 1)  # Its first visit fails, so it needs one more than the other.
        """
    )
    project.write({".asvbot/settings.toml": "affected_only = false\n[bot]\ntime_limit = 20"})
    project.branch({"lib.py": "COST = 2"})
    github.open_pull()
    (runs := project.path.with_name("runs")).mkdir()
    done = project.asvbot("pr", 1, "--repo", REPO, env=github.env() | {"ASV_RUNS": str(runs)})
    comment = github.state.comments[0].body
    assert done.returncode == 1 and "1 slower" in comment and "time limit, 20 s" in comment


@pytest.mark.slow
def test_a_run_that_gives_no_result_says_why(project, github):
    project.write({"lib.py": "import gone"})
    project.branch()
    github.open_pull()
    assert_refused(pr(project, github), 3, "No module named 'gone'")
    (comment,) = github.state.comments
    assert comment.body.startswith("**🟡 No result") and "gone" in comment.body
