"""What a suite takes from outside, and `asvbot list`."""

import os

import pytest

from asvbot.config.attributes import parse_attributes
from asvbot.errors import UsageError
from tests.support.projects import assert_refused


@pytest.mark.slow
def test_attributes_cores_and_the_launch_method(project):
    project.suite(
        """
        import os, sys, time
        def time_step(): spend(1)
        time_step.timer, time_step.number = timer, 2
        def track_cores(): return sum(2**core for core in os.sched_getaffinity(0))
        def track_sees_other(): return 1 + ("benchmarks.other" in sys.modules)
        def track_hangs(): time.sleep(60)
        """,
        clock=True,
    )
    project.branch({"benchmarks/other.py": ""})
    core = max(os.sched_getaffinity(0))
    flags = ["-a", "number=7", "-a", "repeat=3", "--attribute=timeout=2", "-a", "rounds=9"]
    done = project.compare(
        "--every-case", *flags, f"--cpu-affinity={core}", "--launch-method=forkserver"
    )
    assert {(pair.calls, len(pair.head)) for pair in done.cases["time_step"].pairs} == {(7, 3)}
    assert (done.cases["track_cores"].head, done.cases["track_sees_other"].head) == (2**core, 2)
    assert done.verdicts["track_hangs"] == "failed" and "rounds has no effect" in done.stderr
    assert_refused(project.asvbot("compare", "--cpu-affinity=9999"), 2, "--cpu-affinity")


@pytest.mark.parametrize(
    "text", ["number", "numbr=1", "number=1.5", "timeout=0", "timeout=nan", "repeat=(3,1,1)"]
)
def test_a_wrong_attribute_is_named(text):
    with pytest.raises(UsageError, match=text.partition("=")[0]):
        parse_attributes([text])


@pytest.mark.slow
def test_a_variable_that_the_suite_or_the_project_reads_in_vain_is_named(project):
    project.write({"lib.py": "import os\nCOST = 1 + len(os.getenv('LIB_' + 'FAST', ''))"})
    project.suite(
        """
        import os
        def track_cost(): return lib.COST + len(os.environ.get("BIG", "") + os.environ["DISPLAY"])
        """
    )
    project.branch()
    env = {"LIB_FAST": "1", "BIG": "11", "UNREAD": "1", "DISPLAY": ":0.0"}
    report = project.compare(env=env).report
    assert report.cases[0].head == 5
    assert [line.split()[3] for line in report.warnings] == ["BIG,", "LIB_FAST,"]
    report = project.compare("--pass-env=LIB_*", "--pass-env=BIG", env=env).report
    assert (report.cases[0].head, report.warnings) == (8, ())


@pytest.mark.slow
def test_list_prints_what_is_selected_and_only_that_counts_towards_the_limit(project):
    project.suite(
        """
        def time_small(n): pass
        time_small.params = [1, 2, 3]
        def time_large(a, b): pass
        time_large.params = [list(range(500))] * 2
        def time_vast(a, b, c, d): pass
        time_vast.params = [list(range(1000))] * 4
        """
    )
    project.commit()
    done = project.asvbot("list", "-b", r"small\([12]", "-b", r"large\(499, 7\)")
    labels = ["time_large(499, 7)", "time_small(1)", "time_small(2)"]
    assert (done.returncode, done.stdout) == (0, "".join(f"suite.{each}\n" for each in labels))
    done = project.asvbot("list", "-b", "small|large")
    assert_refused(done, 3, "250,003 cases", "suite.time_large, with 250,000", "--bench")
    assert_refused(project.asvbot("list"), 3, "suite.time_vast")

    project.commit({"benchmarks/more.py": "import gone"})
    done = project.asvbot("list", "-b", "small|more")
    assert_refused(done, 3, "not complete", "No module named 'gone'")
    assert len(done.stdout.splitlines()) == 3
