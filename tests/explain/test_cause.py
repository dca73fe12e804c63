"""The commit, the function, and further references."""

import json

import pytest

from tests.support.github import REPO
from tests.support.reports import Rendered

pytestmark = pytest.mark.slow

LIBRARY = """\
def steady():
    return sum(range(2000))

def scale():
    return sum(n for n in range({}))
"""


def test_the_comment_names_the_commit_and_the_function(project, github):
    project.suite("def time_both(): lib.steady(); lib.scale()")
    project.write({"lib.py": LIBRARY.format(1000), ".asvbot/settings.toml": "threshold = 50"})
    project.branch({"notes.txt": "One"})
    culprit = project.commit({"lib.py": LIBRARY.format(20_000)})
    head = project.commit({"notes.txt": "Two"})
    github.open_pull()
    assert project.asvbot("pr", 1, "--repo", REPO, "--explain", env=github.env()).returncode == 1
    why = github.state.comments[0].body.partition("### Why")[2]
    assert f"It came with `{culprit[:10]}`" in why and "a call in `scale`" in why
    assert f"/blob/{head}/lib.py#L5-L5)" in why
    assert not any(word in why for word in ("steady", "`sum", "genexpr"))


def test_bisect_steps_over_a_commit_that_does_not_run(project, tmp_path):
    project.branch({"notes.txt": ""})
    project.commit({"lib.py": "COST = ("})
    good = project.commit({"lib.py": "COST = 1.0"})
    bad = project.commit({"lib.py": "COST = 2"})
    done = project.asvbot("bisect", "main", "HEAD", "--bench=cost", "--json", tmp_path / "found")
    found = json.loads((tmp_path / "found").read_text())
    assert (done.returncode, found["culprit"], found["range"]) == (0, bad, [good, bad])
    assert "Passing over" in done.stderr


def test_a_profile_that_fails_leaves_the_verdict(project):
    failing = "import subprocess\nsubprocess.Popen = None\ndef time_it(): spend(lib.COST)"
    project.suite(failing, clock=True)
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--explain")
    assert done.verdicts == {"time_it": "slower"} and "The profile failed" in done.stdout


def test_a_third_column_says_whether_the_fix_wins_back_the_loss(project, tmp_path):
    project.suite("def track_cost(n): return lib.COSTS[n]\ntrack_cost.params = [0, 1, 2]")
    project.commit({"lib.py": "COSTS = [10, 10, 10]"})
    project.git.run("tag", "v1")
    project.write({"lib.py": "COSTS = [20, 20, 20]"})
    project.branch({"lib.py": "COSTS = [10, 15, 20]"})
    done = project.compare("--also=v1", "--markdown", tmp_path / "comment.md")
    rows = Rendered((tmp_path / "comment.md").read_text()).rows
    assert done.returncode == 0 and rows[0][1:4] == ["v1", "base", "head"]
    assert [[*row[1:4], row[5]] for row in rows[1:4]] == [
        ["10", "20", "10", "+0.0%, wins back all"],
        ["10", "20", "15", "+50.0%, wins back part"],
        ["10", "20", "20", "+100%, still slower"],
    ]
