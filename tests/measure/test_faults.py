"""A case that goes wrong costs that case alone."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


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
            assert len(calls) < 50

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
        "track_fine": "unchanged",
        "track_raises": "broken",
        "track_always_raises": "failed",
        "track_repaired": "fixed",
        "track_aborts": "broken",
        "track_exits": "broken",
        "track_hangs": "broken",
        "track_reads_input": "unchanged",
        "track_prints": "unchanged",
        "track_forks": "unchanged",
        "time_wears_out": "failed",
        "SlowCache.track_dependant": "broken",
    }
    assert done.returncode == 1
    assert "ValueError: only on head" in done.stdout
    assert "signal 6" in done.cases["track_aborts"].detail
    assert "Timed out after 1 s" in done.cases["track_hangs"].detail
    assert "setup_cache" in done.cases["SlowCache.track_dependant"].detail


def test_a_failure_that_another_case_caused_is_not_blamed(project):
    project.suite(
        """
        spoiled = []
        def track_spoiler(n): spoiled.append(1); return 1
        track_spoiler.params = range(30)
        def track_victim(): assert not spoiled; return 1
        """
    )
    project.branch()
    assert set(project.compare().verdicts.values()) == {"unchanged"}


def test_a_single_failure_on_head_is_no_all_clear(project, tmp_path):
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
    done = project.compare()
    assert done.verdicts == {"track_fine": "unchanged", "track_flaky": "inconclusive"}
    assert (done.returncode, done.report.outcome) == (0, "incomplete")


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
    done = project.compare()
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


def test_a_case_that_another_spoils_is_retried_where_that_one_has_not_run(project):
    project.suite(
        """
        state = []
        def time_a_spoiling():
            state.append(1)
            spend(1e-3)
        def time_b_spoilt():
            assert not state
            spend(1e-3)
        time_a_spoiling.timer = time_b_spoilt.timer = timer
        """,
        clock=True,
    )
    project.branch()
    assert project.compare().cases["time_b_spoilt"].pairs
