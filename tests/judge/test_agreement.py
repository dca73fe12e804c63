"""The exit status, the headline and the check never disagree."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from asvbot.cli import app
from asvbot.commands import pull_request
from asvbot.github.events import Event
from asvbot.model import Finding, FindingKind, Verdict
from asvbot.report.store import write_report
from asvbot.triggers.respond import Caller, respond
from tests.support.github import REPO
from tests.support.pulls import moment
from tests.support.reports import case, report

LIGHTS = {0: "🟢", 1: "🔴", 3: "🟡"}
LEADS = {0: ("Nothing ",), 1: ("Got worse: ",), 3: ("Not all clear: ", "No result: ")}
CHECKS = {0: ("success", "success"), 1: ("failure", "failure"), 3: ("action_required", "error")}


def some_report(rng, **fields):
    def some_case(name):
        if rng.random() < 0.6:
            return case(name, threshold=fields.get("threshold", 0.02))
        verdict = rng.choice([*Verdict, "inconclusive", "slower"])
        findings = [Finding(kind=rng.choice([*FindingKind]))] * (rng.random() < 0.15)
        return case(name, verdict, rng.choice([None, 1.0, 1.5]), findings=findings)

    problems = ["A job died."] * (rng.random() < 0.1)
    return report(*map(some_case, "abc"[: rng.randint(0, 3)]), problems=problems, **fields)


@given(st.randoms(use_true_random=False))
def test_of_one_run(tmp_path, rng):
    write_report(some_report(rng), file := tmp_path / "report.json")
    done = CliRunner().invoke(app, ["merge", str(file), f"--markdown={tmp_path}/comment.md"])
    headline = done.stdout.splitlines()[-1]
    assert headline.startswith(LEADS[done.exit_code])
    comment = (tmp_path / "comment.md").read_text("utf-8")
    said = (". The check passes", ". The check fails", None, ". The check is blocked")
    line = comment.partition("\n")[0]
    assert said[done.exit_code] in line
    assert line.replace(said[done.exit_code], "") == f"**{LIGHTS[done.exit_code]} {headline}**"


@pytest.mark.parametrize("seed", range(3))
def test_of_a_pull_request_after_any_runs_pushes_and_acceptances(
    project, github, seed, monkeypatch
):
    rng, head, seen = random.Random(seed), project.branch(), set()
    base, state = project.git.commit("main"), github.state
    github.open_pull()

    def measured(access, repo, number, options, file):
        fields = {"head": head, "base": base, "pull_request": f"{REPO}#1"}
        odd = [{"selection": "--bench=a"}, {"threshold": 0.5}, {"base": "c" * 40}]
        fields |= rng.choice([{}, {}, {}, *odd])
        write_report(result := some_report(rng, **fields), project.report_file)
        return result, project.report_file

    monkeypatch.setattr(pull_request, "measure", measured)
    for step in range(25):
        if step and rng.random() < 0.25:
            said = state.add_comment(1, "maintainer", "@asvbot accept Meant")
            told = {"by": "maintainer", "comment_id": said.id, "text": said.body, "at": moment()}
            respond(github.access(), Event(kind="comment", repo=REPO, number=1, **told), Caller())
            status = None
        else:
            head = project.commit() if rng.random() < 0.3 else head
            done = CliRunner().invoke(app, ["pr", "1", "--repo", REPO], env=github.env())
            status = done.exit_code
            assert done.stdout.splitlines()[-1].startswith(LEADS[status])
        first_line = state.comments[0].body.partition("\n")[0]
        (shown,) = (key for key, light in LIGHTS.items() if first_line.startswith(f"**{light} "))
        # A commit with no check does not pass either.
        if not (checks := [each for each in state.check_runs if each["head_sha"] == head]):
            assert status in (None, shown) and shown == 3
            continue
        check = checks[-1]
        assert status in (None, shown) and first_line[4:].startswith(LEADS[shown])
        assert (check["conclusion"], state.statuses[-1]["state"]) == CHECKS[shown]
        assert check["output"]["title"].startswith(LEADS[shown])
        assert not any(
            f"**{LIGHTS[other]} {lead}" in state.comments[0].body
            for other in LIGHTS.keys() - {shown}
            for lead in LEADS[other]
        )
        seen.add(shown)
    assert len(seen) > 1
