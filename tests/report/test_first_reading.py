"""What an author is told, and whether the commands do what they say."""

import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.model import Case, Finding, Verdict
from asvbot.names import Names, is_named
from asvbot.report import figures
from asvbot.report.markdown import render
from asvbot.report.next_steps import for_a_shell
from asvbot.report.terminal import print_report
from asvbot.report.view import view_of
from tests.support import runs
from tests.support.projects import activated, assert_refused
from tests.support.reports import Rendered, case, report


def commands(comment):
    return re.findall(r"(?s)```sh\n(.*?)\n```", comment)


def as_a_shell_reads(command):
    script = f'asvbot() {{ printf "%s\\0" "$@"; }}\n{command}'
    return subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]


def test_the_comment_says_whether_then_where_then_why_then_what_now():
    text = render(runs.broken(), source_url="https://example.invalid").text
    parts = [
        "Got worse: 1 broken, 1 slower, 1 with a fault. The check fails.",
        "### Got worse",
        "### Why",
        "It came with `dddddddddd`, `Take the variance in two passes`",
        "### What now",
        "`@asvbot accept REASON`",
        "### Got better",
        "<summary>Details",
        "`numpy 2.1 → 2.2`",
        "asvbot compare aaaaaaaaaaaa bbbbbbbbbbbb --budget 60\n",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and text.count("dddddddddd") == text.count("numpy 2.1") == 1
    assert "+1.2%, unchanged, within 2%<br><sub>1.00 ms → 1.01 ms" in text
    assert "accept" not in render(runs.broken()).text


def test_a_harmless_pull_request_gets_three_lines_and_a_fold():
    cases = [case(f"time_{n}", "unaffected" if n > 2 else "unchanged") for n in range(28)]
    text = render(report(*cases, **runs.FACTS), link="https://a", help_url="https://b").text
    assert [line for line in text.partition("<details>")[0].splitlines() if line] == [
        "**🟢 Nothing got worse. The check passes: 3 cases timed, 25 unaffected.**",
        "Compared `bbbbbbbbbb` with `aaaaaaaaaa`, at a threshold of 2%.",
        "[Full report](https://a) · [How to read this](https://b)",
    ]
    assert text.count("<details>") == 1 and "twice the time" not in text


def test_advice_fits_the_verdict():
    def advice(*cases):
        text = render(report(*cases, **runs.FACTS, seconds=70), source_url="https://a").text
        return text.partition("### What now")[2]

    wrong = case("a", "slower", 2, findings=[Finding(kind="output-differs")])
    assert "cannot be accepted" in advice(wrong) and "worth it" not in advice(wrong)
    late = case("a", "inconclusive", None, detail="The budget ran out.")
    assert "--budget 180" in advice(late) and "--budget 60" not in advice(late)
    assert "Raise `budget`" in advice(late) and "Raise" not in advice(late, case("b"))
    noisy = advice(case("a", "inconclusive", None, detail="Too noisy."))
    assert "quieter machine" in noisy and "more time" not in noisy
    assert "`@asvbot run undecided`" in noisy and "`@asvbot accept REASON`" in noisy


def test_a_case_that_leans_worse_comes_first_and_skipped_checks_are_named():
    text = render(runs.cut_short()).text
    assert "Not all clear: 1 probably slower, 1 undecided. The check is blocked." in text
    assert "2 undecided but not much slower" in text
    rows = [row for row in Rendered(text.partition("Every case")[0]).rows if row[0] != "change"]
    assert [row[0] for row in rows] == ["+29.5%", "+4.0%", "-", "-3.0%"]
    assert [row[5].startswith("probably slower") for row in rows] == [True, False, False, False]
    assert "Not checked in 3 cases: whether the backend beats its fallback." in text
    assert "Not checked in 1 case: whether base and head run the same kernels" in text
    rate = case(verdict="inconclusive", ratio=1.3, higher_is_better=True)
    assert "probably" not in render(report(rate)).text


@pytest.mark.parametrize(
    ("ratio", "text"),
    [(2.39, "+139%"), (0.187, "5.3x faster"), (0.99999, "+0.0%"), (21.2, "21x slower")],
)
def test_a_large_change_is_a_factor(ratio, text):
    assert figures.change(ratio) == text
    assert figures.change(ratio, "bytes") == text.replace("slower", "higher").replace(
        "faster", "lower"
    )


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


@given(st.lists(st.text("ab1 ,()='\n", max_size=50), min_size=1, max_size=3), st.booleans())
def test_a_case_is_chosen_by_the_name_that_a_table_shows(values, has_names):
    params = {f"{'p' if has_names else 'param'}{n}": value for n, value in enumerate(values)}
    made = Case(name="a.b.Suite.time_it", params=params)
    for name in (Names([made]).of(made), made.label, "Suite.time_it", "time_it"):
        assert is_named(name, made.name, params)
    assert not is_named("e.time_it", made.name, params)


@pytest.mark.parametrize(
    ("name", "is_chosen"),
    [
        ("Conv.time_it(shape=512x512)", True),
        ("time_it(backend=cub,k=1)", True),
        ("time_it(k=1, backend=cub)", True),
        ("Conv", True),
        ("time_it(1, 'cub')", False),
        ("time_it(k=10)", False),
        ("time_it(backend=cu)", False),
        ("time_i", False),
    ],
)
def test_some_of_the_parameters_will_do(name, is_chosen):
    params = {"backend": "'cub'", "shape": "(512, 512)", "k": "1"}
    assert is_named(name, "nn.Conv.time_it", params) == is_chosen


def test_a_module_is_named_where_two_have_the_same_class():
    cases = [Case(name=name) for name in ("a.S.time_it", "b.S.time_it", "b.T.time_it")]
    assert list(map(Names(cases).of, cases)) == ["a.S.time_it", "b.S.time_it", "T.time_it"]


@given(st.lists(st.text(" '\"\\$`!*=-é()ab", max_size=200), max_size=3))
def test_a_shell_reads_a_command_as_it_was_meant(values):
    command = for_a_shell(["asvbot", *(f"--bench={value}" for value in values)])
    assert as_a_shell_reads(command) == ([w for v in values for w in ("--bench", v)] or [""])
    assert command.count("\n") <= len(values)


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

    assert finish(1, 2) == ("cases", ["--case", "suite.time_0(n=1)"])
    assert finish(1, 500) == ("benchmarks", ["--case", "suite.time_0"])
    assert finish(500, 2) == ("run", [])
    everything = report(case(verdict="inconclusive"), command="asvbot compare a b --budget=9")
    assert view_of(everything).next_steps.finish == "asvbot compare a b --case suite.time_it"
    assert view_of(everything, is_last_run=True).next_steps.finish.endswith("b --undecided")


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
    cut = odd.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "interval": None}), same, other
    cut = report(*cut, command=done.report.command)
    results = []
    for command in commands(render(cut).text):
        script = f"{command} --json {tmp_path}/again.json"
        subprocess.run(["sh", "-c", script], cwd=project.path, env=activated(), capture_output=True)
        results.append(json.loads((tmp_path / "again.json").read_text()))
    finished, bisected, repeated = results
    assert len(repeated["cases"]) == 3
    assert [each["params"] for each in finished["cases"]] == [odd.params]
    assert bisected["culprit"] == project.git.commit("HEAD")


@pytest.mark.slow
def test_the_worst_and_the_undecided_cases_need_no_list(project):
    project.suite(
        """
        def track_it(n): return lib.COST ** n
        track_it.params = [0, 1, 2]
        """
    )
    project.branch({"lib.py": "COST = 2"})
    assert_refused(project.asvbot("compare", "--worst"), 2, "there has been none")
    assert len(project.compare("--every-case", "--budget=0.001").report.cases) == 3
    assert [case.verdict for case in project.compare("--undecided").report.cases].count(
        "slower"
    ) == 2
    assert_refused(project.asvbot("compare", "--undecided"), 2, "no undecided case")
    (worst,) = project.compare("--worst").report.cases
    assert worst.ratio == 4
    mistyped = project.asvbot("compare", "--case=track_it(0)", "--case=trak_it")
    assert_refused(mistyped, 2, "'trak_it'. The nearest is 'suite.track_it'")
    assert project.asvbot("list", "--case", "track_it(1)").stdout == "suite.track_it(1)\n"


@pytest.mark.parametrize("name", runs.RUNS)
def test_the_terminal_fits_80_columns(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_report(runs.RUNS[name]())
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80 and any("backend=mkldnn" in line for line in lines)
