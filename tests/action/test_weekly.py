"""The weekly job, and its one issue."""

import pytest

from asvbot.action.setup import WEEKLY_PATH
from asvbot.commands import weekly
from asvbot.github.client import Access
from tests.support.act import Act
from tests.support.github import REPO
from tests.support.reports import Rendered, case, report


@pytest.mark.slow
def test_thirty_small_losses_are_reported_under_act(project, github, examples, tmp_path):
    project.suite("def time_a(): spend(lib.COST)\ndef time_b(): spend(2 * lib.COST)", clock=True)
    with Act(project, github, examples, tmp_path) as act:
        release = project.commit()
        project.git.run("tag", "--no-sign", "v1.0")
        for count in range(1, 31):
            head = project.commit({"lib.py": f"COST = 1.005**{count}"})
        assert act.start("schedule", {}, WEEKLY_PATH).wait() == 0
        (issue,) = github.state.issues
        assert "Overall: +16.1%" in issue["body"] and "suite.time_a" in issue["body"]
        assert f"the 30 commits `{release[:10]}..{head[:10]}`" in issue["body"]
        again = act.start("schedule", {}, WEEKLY_PATH)
        assert "has not moved" in again.log and "Listing the suite" not in again.log


def test_one_issue_is_kept_up_to_date_and_closed_when_nothing_is_left(project, github):
    commit, access = project.commit(), Access("app-token", github.url, 0)

    def after(**verdicts):
        ratios = {"slower": 2, "unchanged": 1, "inconclusive": None}
        cases = (case(f"@{name}", verdict, ratios[verdict]) for name, verdict in verdicts.items())
        weekly.publish(access, REPO, report(*cases, head=commit, release="v1"), "https://run")
        return [issue.get("state", "open") for issue in github.state.issues]

    assert after(a="unchanged") == after(a="inconclusive") == []
    assert after(a="slower") == after(a="inconclusive") == ["open"]
    assert "@a" not in Rendered(github.state.issues[0]["body"]).prose
    assert after(a="unchanged", b="inconclusive") == ["closed"]
    assert after(a="slower") == ["open"]
    github.state.issues[0]["state"] = "closed"
    assert after(a="slower") == ["closed"]
    assert after(a="slower", b="slower") == ["open"]
