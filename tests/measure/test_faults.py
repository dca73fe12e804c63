"""A case that goes wrong costs that case alone."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from asvbot.measure.process.deadline import Deadline, OutOfTime, in_threads

pytestmark = pytest.mark.slow


def test_each_fault_costs_only_its_case(project):
    project.suite(
        """
        import os, sys, time
        on_head = lib.COST > 1
        def track_fine(): return 1
        def track_raises():
            if on_head: raise ValueError("only on head")
            return 1
        def track_always_raises(): raise ValueError("on both")
        def track_repaired(): return 1 / on_head
        def track_aborts(): return os.abort() if on_head else 1
        def track_exits(): return sys.exit(0) if on_head else 1
        def track_hangs(): return time.sleep(600) if on_head else 1
        track_hangs.timeout = 1
        def track_reads_input(): return len(sys.stdin.read())
        def track_prints(): print("{}\\n" * 100_000); return 1
        def track_forks(): os.fork(); return 1

        calls = []
        def time_wears_out():
            calls.append(spend(1))
            assert len(calls) < 3

        class SlowCache:
            def setup_cache(self): time.sleep(600 * on_head)
            setup_cache.timeout = 1
            def track_dependant(self): return 1
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare()
    assert done.verdicts == {
        "track_fine": "unaffected",
        "track_raises": "broken",
        "track_always_raises": "failed",
        "track_repaired": "fixed",
        "track_aborts": "broken",
        "track_exits": "broken",
        "track_hangs": "broken",
        "track_reads_input": "unaffected",
        "track_prints": "unaffected",
        "track_forks": "unchanged",
        "time_wears_out": "failed",
        "SlowCache.track_dependant": "broken",
    }
    assert done.returncode == 1
    assert "ValueError: only on head" in done.stdout
    assert "signal 6" in done.cases["track_aborts"].detail
    assert "Timed out after 1 s" in done.cases["track_hangs"].detail
    assert "setup_cache" in done.cases["SlowCache.track_dependant"].detail


def test_a_single_failure_on_head_keeps_the_verdict_and_is_no_all_clear(project, tmp_path):
    project.suite(
        f"""
        import os
        def track_fine(): return 1
        def track_flaky():
            if lib.COST > 1 and not os.path.exists({str(tmp_path / "once")!r}):
                open({str(tmp_path / "once")!r}, "w").close()
                raise OSError("once")
            return 1
        """
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--every-case")
    assert done.verdicts == {"track_fine": "unchanged", "track_flaky": "unchanged"}
    assert "1 of 13 on head: OSError: once" in done.stdout
    assert done.returncode == 3 and "Not all clear: 1 failing now and then" in done.stdout


SPINNER = """
    import threading
    COST = 2
    def spin():
        while True: pass
    def start(): threading.Thread(target=spin, daemon=True).start()
    """


@pytest.mark.skipif(sys.platform != "linux", reason="threads are watched through /proc")
def test_a_thread_left_spinning_is_found_and_reaches_no_other_case(project):
    project.write({"lib.py": "def start(): pass"})
    project.suite(
        """
        import threading
        def track_starts(): lib.start(); return 1
        def track_threads(n): return threading.active_count()
        track_threads.params = range(4)
        """
    )
    project.branch({"lib.py": SPINNER})
    done = project.compare("--every-case")
    assert set(done.verdicts.values()) == {"unchanged"}
    findings = {label: [f.kind for f in case.findings] for label, case in done.cases.items()}
    assert {k: v for k, v in findings.items() if v} == {"track_starts": ["thread-left-running"]}
    assert done.returncode == 1


def test_the_budget_cuts_a_long_call_short_and_leaves_it_inconclusive(project):
    project.suite("import time\ndef time_long(): time.sleep(600)")
    project.branch()
    done = project.compare("--budget=1")
    assert (done.returncode, done.verdicts) == (3, {"time_long": "inconclusive"})
    assert done.cases["time_long"].detail == "The budget ran out."


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process(project, tmp_path, number):
    project.suite(
        f"""
        import os, time
        def time_long():
            open({str(tmp_path)!r} + f"/{{os.getpid()}}.pid", "w").close()
            time.sleep(600)
        """
    )
    project.branch()
    with subprocess.Popen(
        [sys.executable, "-m", "asvbot", "compare"],
        cwd=project.path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as bot:
        while len(workers := list(tmp_path.glob("*.pid"))) < 2:
            assert bot.poll() is None
            time.sleep(0.05)
        os.kill(bot.pid, number)
    assert bot.returncode == 128 + number
    assert not [pid for pid in workers if Path("/proc", pid.stem).exists()]


def test_a_failure_shows_its_own_output_alone(project):
    project.suite(
        """
        import os
        def track_talks(name):
            print("said by", name)
            if name != "sound":
                os.abort()
            return 1
        track_talks.params = ["first", "sound", "last"]
        """
    )
    project.branch()
    cases = project.compare().cases
    for name in ("first", "last"):
        assert re.findall(r"said by (\w+)", cases[f"track_talks({name!r})"].detail) == [name]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_child_outlives_the_run_even_a_detached_one(project, tmp_path):
    project.suite(
        f"""
        import subprocess
        def detach():
            script = "setsid sleep 600 & touch {tmp_path}/$!.pid"
            subprocess.run(script, shell=True, check=True, start_new_session=True)
        def setup_cache(): detach()
        def track_detaches(): detach(); return 1
        """
    )
    project.branch()
    assert project.compare("--every-case").verdicts == {"track_detaches": "unchanged"}
    children = [file.stem for file in tmp_path.glob("*.pid")]
    assert len(children) >= 24 and not [pid for pid in children if Path("/proc", pid).exists()]


def test_an_error_in_any_lane_ends_the_others_and_is_raised():
    deadline = Deadline()

    def work(item):
        if item == "faulty":
            raise KeyError(item)
        while deadline.seconds_left > 0:
            time.sleep(0.01)
        raise OutOfTime

    with pytest.raises(KeyError):
        list(in_threads(work, ["sound", "faulty"], 2, deadline))
