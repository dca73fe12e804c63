"""Kills, floods, full disks and two runs at once."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from asvbot.report.store import read_report
from tests.support.projects import activated, assert_refused
from tests.support.tools import eventually, program

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def start(project, *flags):
    command = [sys.executable, "-m", "asvbot", "compare", *flags]
    return subprocess.Popen(command, cwd=project.path, env=activated(), stdout=subprocess.DEVNULL)


def is_alive(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_killed_run_leaves_no_process_and_resumes(project, tmp_path, monkeypatch):
    (pids := tmp_path / "pids").mkdir()
    project.suite(
        f"""
        import os, time
        def track_cost():
            open({str(pids)!r} + f"/{{os.getpid()}}", "w").close()
            if len(os.listdir({str(pids)!r})) == 5:
                time.sleep(600)
            return lib.COST
        """
    )
    project.branch({"lib.py": "COST = 2"})
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with start(project, "--every-case", f"--json={project.report_file}") as bot:
        eventually(lambda: len(os.listdir(pids)) == 5)
        bot.kill()
    eventually(lambda: not any(map(is_alive, os.listdir(pids))), seconds=10)

    done = project.compare("--every-case")
    assert "Resuming an interrupted run, with its 2 pairs" in done.stderr
    assert not list(scratch.glob("asvbot-*"))
    (case,) = done.report.cases
    assert case.verdict == "slower" and len(os.listdir(pids)) == 5 + 2 * (len(case.pairs) - 2)
    assert "Resuming" not in project.compare("--every-case").stderr


def test_two_runs_at_once(project, tmp_path):
    project.branch({"lib.py": "COST = 2"})
    files = [tmp_path / name for name in "ab"]
    runs = [start(project, f"--json={file}") for file in files]
    assert [run.wait() for run in runs] == [1, 1]
    assert [read_report(file).cases[0].ratio for file in files] == [2, 2]


def test_a_flood_of_output_is_not_kept_and_memory_runs_out_in_the_case(project):
    project.suite(
        """
        import os, resource, time
        def track_largest_log():
            sizes = []
            for _ in range(20):
                os.write(1, bytes(10 << 20))
                sizes.append(os.fstat(1).st_size)
                time.sleep(0.3 * (sizes[-1] > 64 << 20))
            assert max(sizes) < 150 << 20
            raise ValueError("flooded")
        def track_eats():
            assert open("/proc/self/oom_score_adj").read().strip() == "1000"
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
            return len(bytearray((lib.COST - 1) << 33))
        """
    )
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare().cases
    assert cases["track_largest_log"].detail.endswith("ValueError: flooded")
    assert cases["track_eats"].verdict == "broken" and "MemoryError" in cases["track_eats"].detail


def test_a_full_disk_is_one_message_and_costs_neither_the_result_nor_the_cache(project, tmp_path):
    project.branch({"lib.py": "COST = 2"})
    done = project.asvbot("compare", "--json=/dev/full")
    assert_refused(done, 3, "No space left")
    assert "1 slower" in done.stdout

    # A cache on a small disk of its own: first full, then with room again.
    (cache := tmp_path / "small").mkdir()
    script = '''cat /dev/zero >"$ASVBOT_CACHE_DIR/filler"; "$@"; echo "status $?"
                rm "$ASVBOT_CACHE_DIR/filler"; "$@"; echo "status $?"'''
    disk = ["--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", cache]
    command = [
        program("bwrap"),
        *disk,
        "bash",
        "-c",
        script,
        "",
        sys.executable,
        "-m",
        "asvbot",
        "compare",
    ]
    env = {**os.environ, "ASVBOT_CACHE_DIR": str(cache)}
    done = subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True)
    assert [line for line in done.stdout.splitlines() if "status" in line] == [
        "status 3",
        "status 1",
    ]
    assert "Traceback" not in done.stderr and re.search("asvbot: The disk .*is full", done.stderr)
