import json
import re
import shlex

import pytest

from asvbot.history.timelines import timelines
from tests.support.projects import assert_refused, run

pytestmark = pytest.mark.slow

SUITE = """
import lib
def track_cost(n): return n * lib.COST
track_cost.params = [1, 2]
def track_other(): return 1
"""


def test_asv_reads_the_results(project, tmp_path):
    project.suite(
        """
        def time_op(n): spend(0.001 * lib.COST ** n)
        time_op.params = [0, 1]
        def track_breaks(): return 1 / (2 - lib.COST)
        """,
        clock=True,
    )
    head = project.branch({"lib.py": "COST = 2"})
    project.compare("--bench=track", r"--bench=op\(0")
    # A second run adds to the first.
    done = project.compare(r"--bench=op\(1")
    command = re.search("(?s)in asv:\nasv compare (.*)", done.stderr)[1]
    *commits, _, config = shlex.split(command.replace("\\\n", ""))

    def asv(*arguments):
        done = run("asv", *arguments, "--config", config, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in asv("compare", *commits).splitlines()
    ]
    assert ["", "1.00±0ms", "1.00±0ms", "1.00", "suite.time_op(0)"] in [
        [*row[:3], f"{float(row[3]):.2f}", row[4]] for row in rows if row and "op(0" in row[4]
    ]
    assert any("2.00±0ms" in row and "suite.time_op(1)" in row for row in rows)
    assert any("failed" in row and "suite.track_breaks" in row for row in rows)
    assert "2.00±0ms" in asv("show", head)
    asv("publish", "--html-dir", tmp_path / "html")
    graphs = (tmp_path / "html/graphs").rglob("suite.time_op.json")
    assert [0.001, 0.002] in [
        point[1] for graph in graphs for point in json.loads(graph.read_text())
    ]


def test_results_can_go_to_the_projects_own_folder(project):
    head = project.branch()
    project.compare("--every-case", "--results-dir=results")
    assert "track_cost" in run("asv", "show", head, cwd=project.path).stdout


def test_a_run_that_is_cut_short_keeps_what_was_measured(project):
    head = project.branch()
    shown = []
    for budget in ("60", "0.001"):
        project.compare("--every-case", "--results-dir=results", f"--budget={budget}")
        shown.append(run("asv", "show", head, cwd=project.path).stdout)
    assert shown[0] == shown[1] and re.search(r"track_cost.*\n  1\b", shown[1])


@pytest.mark.parametrize(
    "head",
    [
        {"lib.py": "COST = None"},
        {"benchmarks/suite.py": SUITE.replace("[1, 2]", "[1]")},
        {"benchmarks/suite.py": SUITE.replace("lib.COST", "lib.NEW"), "lib.py": "NEW = 5"},
    ],
    ids=["broken", "fewer parameters", "another version"],
)
def test_recording_a_commit_never_leaves_its_parent_with_less(project, head):
    parent = project.commit({"benchmarks/suite.py": SUITE})
    project.asvbot("history", "--record")
    project.commit(head)
    project.asvbot("history", "--record")
    lines = timelines([project.path / "results"], [parent])
    assert [line.values for line in lines if "cost" in line.label] == [(1,), (2,)]


def test_a_damaged_result_in_the_users_folder_is_named_and_left(project):
    project.branch()
    project.compare("--results-dir=results")
    file = next((project.path / "results").glob("*/*-*.json"))
    file.write_text("{")
    assert_refused(project.compare("--results-dir=results"), 3, file.name)
    assert file.read_text() == "{"
