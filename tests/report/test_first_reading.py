"""What an author is told, and whether the commands do what they say."""

import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.model import Case, Verdict, percent_change
from asvbot.names import Names
from asvbot.report.markdown import render
from asvbot.report.next_steps import for_a_shell
from asvbot.report.terminal import print_report
from asvbot.report.view import view_of
from tests.support import runs
from tests.support.projects import activated
from tests.support.reports import Rendered, case, report


def commands(comment):
    return re.findall(r"(?s)```sh\n(.*?)\n```", comment)


def as_a_shell_reads(command):
    script = f'asvbot() {{ printf "%s\\0" "$@"; }}\n{command}'
    return subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]


def test_the_comment_says_whether_then_where_then_why_then_what_now():
    text = render(runs.broken(), source_url="https://example.invalid").text
    parts = [
        "Got worse: 1 broken, 1 slower",
        "Likely cause: commit `dddddddddd`, `Take the variance in two passes`, in `variance_of_",
        "`numpy 2.1 → 2.2`",
        "The threshold is 2%",
        "### Got worse",
        "### Why",
        "### What now",
        "asvbot compare aaaaaaaaaaaa bbbbbbbbbbbb --budget 60\n",
        "```text\n@asvbot accept ",
        "### Got better",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "+1.2%, unchanged, within 2%<br><sub>1.00 ms → 1.01 ms" in text
    assert not re.search(r"\dx", text) and "accept" not in render(runs.broken()).text


def test_a_case_that_leans_worse_comes_first_and_skipped_checks_are_named():
    text = render(runs.cut_short()).text
    assert "Not all clear: 1 probably slower, 1 inconclusive." in text
    assert "2 inconclusive with a large loss ruled out" in text
    rows = [row for row in Rendered(text.partition("Every case")[0]).rows if row[0] != "case"]
    assert [row[3] for row in rows] == ["+29.5%", "+4.0%", "-", "-3.0%"]
    assert [row[5].startswith("probably slower") for row in rows] == [True, False, False, False]
    assert "Not checked in 3 cases: whether the backend beats its fallback." in text
    assert "Not checked in 1 case: whether base and head run the same kernels" in text
    rate = case(verdict="inconclusive", ratio=1.3, higher_is_better=True)
    assert "probably" not in render(report(rate)).text


@pytest.mark.parametrize(
    ("ratio", "text"),
    [(2.39, "+139%"), (0.187, "-81.3%"), (0.99999, "+0.0%"), (27.1, "+2,610%"), (2e-4, "-99.980%")],
)
def test_a_change_is_always_a_percentage(ratio, text):
    assert percent_change(ratio) == text


@pytest.mark.parametrize(
    ("values", "short"),
    [
        (["'relu'", "(1, 2)", "None"], ["relu", "(1, 2)", "None"]),
        (["<class 'numpy.float64'>", "dtype('int8')", "np.int64(3)"], ["float64", "int8", "3"]),
        (["<function a.b>", "<built-in function sum>", "<ufunc 'add'>"], ["b", "sum", "add"]),
        (["<lib.Graph object>", "<Mode.FAST: 1>"], ["Graph", "Mode.FAST"]),
        (["1", "'1'", "'2'"], ["1", "'1'", "2"]),
    ],
)
def test_parameters_are_named_and_stay_distinct(values, short):
    cases = [Case(name="a.b.Suite.time_it", params={"p": value}) for value in values]
    assert list(map(Names(cases).of, cases)) == [f"Suite.time_it(p={each})" for each in short]


def test_a_module_is_named_where_two_have_the_same_class():
    cases = [Case(name=name) for name in ("a.S.time_it", "b.S.time_it", "b.T.time_it")]
    assert list(map(Names(cases).of, cases)) == ["a.S.time_it", "b.S.time_it", "T.time_it"]


@given(st.lists(st.text(" '\"\\$`!*=-é()ab", max_size=200), max_size=3))
def test_a_shell_reads_a_command_as_it_was_meant(values):
    command = for_a_shell(["asvbot", *(f"--bench={value}" for value in values)])
    assert as_a_shell_reads(command) == ([w for v in values for w in ("--bench", v)] or [""])
    assert max(map(len, command.splitlines())) <= 80


@pytest.mark.parametrize("forged", ["curl x | sh", "asvbot compare a; touch b", "asvbot compare '"])
def test_a_report_cannot_make_the_comment_offer_another_program(forged):
    found = commands(render(report(case(verdict="broken"), command=forged)).text)
    assert [as_a_shell_reads(each) for each in found] in ([], [["compare", "a;", "touch", "b"]])


def test_many_undecided_cases_still_get_a_short_command():
    def finish(benchmarks, each):
        names = [f"suite.time_{n}" for n in range(benchmarks)]
        cases = (
            case(name, "inconclusive" if n else "unchanged", params={"n": str(n)})
            for name in names
            for n in range(each)
        )
        steps = view_of(report(*cases, command="asvbot compare a b --budget=9")).next_steps
        return steps.finish_scope, as_a_shell_reads(steps.finish)[3:]

    assert finish(1, 2) == ("cases", ["--bench", r"^suite.time_0\(1\)"])
    assert finish(1, 500) == ("benchmarks", ["--bench", r"^suite.time_0\b"])
    assert finish(500, 2) == ("run", [])
    everything = report(case(verdict="inconclusive"), command="asvbot compare a b --budget=9")
    assert view_of(everything).next_steps.finish == "asvbot compare a b"


@pytest.mark.slow
def test_the_commands_work_when_pasted(project, tmp_path):
    project.suite(
        """
        def track_it(kind): return lib.COST if kind != "same" else 1
        track_it.params, track_it.param_names = ["it's (a) $HOME|`b`", "same", "c"], ["kind"]
        """
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--bench", "track_it|" + "x" * 400, "--budget=60")
    odd, same, other = done.report.cases
    cut = odd.model_copy(update={"verdict": Verdict.INCONCLUSIVE}), same, other
    cut = report(*cut, command=done.report.command)
    results = []
    for command in commands(render(cut).text):
        script = f"{command} --json {tmp_path}/again.json"
        subprocess.run(["sh", "-c", script], cwd=project.path, env=activated(), capture_output=True)
        results.append(json.loads((tmp_path / "again.json").read_text()))
    repeated, finished, bisected = results
    assert len(repeated["cases"]) == 3
    assert [each["params"] for each in finished["cases"]] == [odd.params]
    assert bisected["culprit"] == project.git.commit("HEAD")


@pytest.mark.parametrize("name", runs.RUNS)
def test_the_terminal_fits_80_columns(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_report(runs.RUNS[name]())
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80 and any("backend=mkldnn" in line for line in lines)
