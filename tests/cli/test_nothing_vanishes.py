"""No text, output or time limit costs a result."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from asvbot.judge.decision import decide_run
from asvbot.report.store import read_report
from tests.support.projects import assert_refused

NOT_UTF8 = os.fsdecode(b"caf\xe9")


def test_bytes_that_are_not_utf8(project, tmp_path):
    project.suite(
        r"""
        import os
        TEXT = os.fsdecode(b"caf\xe9")
        class Named:
            def __repr__(self): return TEXT
        def track_raises(): raise ValueError(TEXT)
        def track_prints(): os.write(2, b"caf\xe9"); os.abort()
        def skip(): raise NotImplementedError(TEXT)
        def track_skips(): return 1
        track_skips.setup = skip
        def track_takes(value): return lib.COST
        track_takes.params, track_takes.param_names, track_takes.unit = [Named()], [TEXT], TEXT
        """
    )
    project.branch({"lib.py": "COST = 2", f"{NOT_UTF8}.txt": ""})
    project.git.run("branch", NOT_UTF8, "main")
    files = [tmp_path / "comment.md", tmp_path / "page.html"]
    done = project.compare(NOT_UTF8, "--verbose", f"--markdown={files[0]}", f"--html={files[1]}")
    assert sorted(done.verdicts.values()) == ["failed", "failed", "skipped", "slower"]
    assert done.returncode == 1
    assert all(r"caf\udce9" in file.read_text("utf-8") for file in files)


def test_an_output_that_cannot_be_written_costs_no_other_and_no_sample(project, tmp_path):
    project.branch({"lib.py": "COST = 2"})
    done = project.asvbot("compare", "--json=/dev/full", f"--markdown={tmp_path}/comment.md")
    assert_refused(done, 3, "/dev/full")
    assert "1 slower" in (tmp_path / "comment.md").read_text()
    (case,) = read_report(Path(re.search("is kept in (.*)", done.stderr)[1])).cases
    assert len(case.pairs) == 6


@pytest.mark.slow
def test_messages_that_cannot_be_shown_cost_nothing(project):
    project.branch()
    command = [sys.executable, "-m", "asvbot", "compare", f"--json={project.report_file}"]
    with open("/dev/full", "w") as full:
        assert subprocess.run(command, cwd=project.path, stderr=full).returncode == 0
    assert decide_run(read_report(project.report_file)).state == "pass"


@pytest.mark.slow
def test_a_run_that_is_killed_while_profiling_leaves_its_verdicts(project):
    project.suite(
        """
        import os, signal, sys
        def time_it():
            spend(lib.COST)
            if "_asvbot_worker.profiling" in sys.modules:
                with open(f"/proc/{os.getsid(0)}/stat") as stat:
                    os.kill(int(stat.read().split()[3]), signal.SIGTERM)
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--explain")
    assert (done.returncode, done.verdicts) == (143, {"time_it": "slower"})
    assert "stopped before its end" in done.report.warnings[0]


@pytest.mark.slow
def test_the_log_says_what_each_case_did_and_verbose_shows_it(project):
    project.branch({"lib.py": "COST = 2"})
    line = r"suite.track_cost in .*, pair 6 in round 6: base 1, head 2, .*; slower"
    done = project.compare()
    assert re.search(line, Path(re.search("Log: (.*)", done.stderr)[1]).read_text())
    assert not re.search(line, done.stderr)
    assert re.search(line, project.compare("--verbose").stderr)


def test_an_interrupted_run_reports_what_it_has_and_resumes(project, tmp_path):
    (calls := tmp_path / "calls").mkdir()
    project.suite(
        f"""
        import os, signal, time
        def track_cost():
            os.mkdir(os.path.join({str(calls)!r}, str(os.getpid())))
            if len(os.listdir({str(calls)!r})) == 9:
                with open(f"/proc/{{os.getsid(0)}}/stat") as stat:
                    os.kill(int(stat.read().split()[3]), signal.SIGTERM)
                time.sleep(600)
            return lib.COST
        """
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--every-case")
    assert done.returncode == 143 and len(done.cases["track_cost"].pairs) == 4
    assert "Not all clear: 1 probably slower" in done.stdout and "was stopped" in done.stdout
    assert "Resuming an interrupted run, with its 4 pairs" in project.compare("--every-case").stderr
