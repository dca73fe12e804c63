import json
import shlex
import tomllib

import pytest
import typer
from typer.testing import CliRunner

from asvbot.cli import app
from asvbot.report.store import write_report
from tests.support.projects import assert_refused
from tests.support.reports import case, report


def test_a_regression_in_every_output(project, tmp_path):
    project.suite(
        """
        def time_op(backend, axis): spend(0.001 * (lib.COST if backend == "fast" else 1))
        time_op.params, time_op.param_names = (["fast", "plain"], [-1]), ["backend", "axis"]
        """,
        clock=True,
    )
    head = project.branch({"lib.py": "COST = 1.31"})
    done = project.compare("main", "--markdown", tmp_path / "new/comment.md")
    assert done.returncode == 1
    assert "+31.0%" in done.stdout and "Got worse: 1 slower" in done.stdout
    assert "Timing 2 of 2 cases" in done.stderr
    assert (tmp_path / "new/comment.md").read_text().startswith("**🔴 Got worse: 1 slower")
    stored = json.loads(project.report_file.read_text())
    assert (stored["format"], stored["head"]["commit"]) == (1, head)
    assert (
        stored["cases"][0].items()
        >= {
            "name": "suite.time_op",
            "params": {"backend": "'fast'", "axis": "-1"},
            "verdict": "slower",
            "ratio": pytest.approx(1.31),
            "interval": pytest.approx([1.31, 1.31]),
            "findings": [],
        }.items()
    )
    assert project.compare(*shlex.split(stored["command"])[2:]).verdicts == done.verdicts


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mian"], "Unknown ref 'mian'"),
        (["main", "--", "--all"], "Unknown ref '--all'"),
        (["feature", "main"], "already part of feature"),
        (["--config=nowhere.json"], "nowhere.json"),
        (["--bench=nothing"], "No case matches"),
        (["--bench=("], "not a regular expression"),
        (["--backend=cudnn"], "No case has the backend 'cudnn'"),
        (["--threshold=0"], "--threshold"),
        (["--budget=nan"], "--budget"),
        (["--json=lib.py/report.json"], "Cannot write"),
    ],
)
def test_bad_usage(project, arguments, words):
    project.branch()
    assert_refused(project.asvbot("compare", *arguments), 2, words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No asv.conf.json"),
        ('{"version": 1,\n "repo" "."}', "line 2"),
        ("", "not a valid asv config"),
        ("[]", "not a valid asv config"),
        ('{"version": "1"}', 'needs "version": 1'),
        ('{"version": 1}', "No repo"),
        ('{"version": 1, "repo": "elsewhere", "environment_type": "uv"}', "elsewhere"),
        ('{"version": 1, "repo": ".", "environment_type": "venv"}', "no environment type 'venv'"),
        ('{"version": 1, "repo": ".", "environment_type": "uv", "pythons": "3.11"}', "pythons"),
        (
            '{"version": 1, "repo": ".", "environment_type": "uv", "benchmark_dir": "x"}',
            "benchmark_dir",
        ),
    ],
)
def test_a_missing_or_broken_config(project, text, words):
    project.branch({"asv.conf.json": text})
    assert_refused(project.asvbot("compare"), 2, words)


@pytest.mark.slow
def test_calibrate_says_what_can_be_detected(project):
    project.suite(
        """
        import os, random
        def track_steady(): return 1
        def track_noisy(n): return random.Random(os.getpid()).uniform(1, 3)
        track_noisy.params = ["a|b"]
        """
    )
    project.commit()
    done = project.asvbot("calibrate")
    assert done.returncode == 0
    assert "Inconclusive:   1" in done.stdout
    suggestion = done.stdout[done.stdout.index("[thresholds]") :].partition("\n\n")[0]
    ((pattern, percent),) = tomllib.loads(suggestion)["thresholds"].items()
    assert (pattern, percent > 10) == (r"^suite\.track_noisy\('a\|b'\)$", True)


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_help_has_an_example(command):
    said = CliRunner().invoke(app, [command, "--help"]).output
    assert f"asvbot {command}" in " ".join(said.partition("Example")[2].split())


def test_a_case_that_crashes_in_half_of_heads_processes_fails(project, tmp_path):
    (runs := tmp_path / "runs").mkdir()
    project.suite(
        f"""
        import os
        def track_cost():
            if lib.COST > 1:
                os.mkdir(os.path.join({str(runs)!r}, str(os.getpid())))
                if len(os.listdir({str(runs)!r})) % 2 == 0:
                    os.abort()
            return 1
        """
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--every-case")
    assert done.returncode == 1 and "7 of 14 on head" in done.stdout


def test_a_case_that_is_probably_slower_does_not_pass(project, tmp_path):
    rows = [case(f"time_{n}") for n in range(20)]
    rows += [case("a", "inconclusive", 2.3, interval=(1.48, 3.57))]
    write_report(report(*rows), project.report_file)
    done = project.asvbot("merge", project.report_file)
    assert done.returncode == 3 and "Not all clear: 1 probably slower" in done.stdout


@pytest.mark.parametrize("place", ["flag", "endless", "working tree", "base"])
def test_huge_settings_are_refused_before_they_are_read(project, place):
    (file := project.path / ".asvbot/settings.toml").parent.mkdir()
    project.branch()
    with file.open("wb") as settings:
        settings.truncate(2_000_000 if place == "base" else 1 << 40)
    if place == "base":
        project.commit()
        file.unlink()
    flags = {"flag": [f"--settings={file}"], "endless": ["--settings=/dev/zero"], "base": ["HEAD"]}
    assert_refused(project.asvbot("compare", *flags.get(place, ())), 2, "1,000,000 bytes")
