import itertools

import pytest

from asvbot.measure.sampling.cores import allowed_cores, lanes

pytestmark = pytest.mark.slow

# Each call notes its case, its process, and when it began and ended.
SUITE = """
    import os, time
    def spin(name, sleep=0):
        started, cpu = time.monotonic(), time.thread_time()
        while time.thread_time() - cpu < 0.002:
            pass
        if sleep:
            time.sleep(sleep)
        if "DNNL_VERBOSE" in os.environ:  # The untimed inspection.
            return
        # Not by `write`: a case that writes is given the machine to itself.
        note = f"{name} {os.getpid()} {started} {time.monotonic()}"
        os.mkdir(os.path.join(os.environ["ASV_LOG"], note))
    def time_computing(n): spin(f"computing{n}")
    time_computing.params = list(range(8))
    def time_waiting(): spin("waiting", sleep=0.002)
"""


def overlaps(project, tmp_path, settings):
    """The names of each two calls that ran at the same time."""
    project.suite(SUITE)
    project.write({".asvbot/settings.toml": settings})
    project.branch()
    (log := tmp_path / "calls").mkdir()
    report = project.compare("--every-case", "--threshold=200", env={"ASV_LOG": str(log)}).report
    assert all(len({pair.round for pair in c.pairs}) == len(c.pairs) >= 3 for c in report.cases)
    notes = (note.name.split() for note in log.iterdir())
    calls = [(float(start), float(end), name) for name, _, start, end in notes]
    return [{a[2], b[2]} for a, b in itertools.pairwise(sorted(calls)) if b[0] < a[1]]


def test_lanes_share_no_core():
    cores = [core for lane in lanes(16) for core in lane]
    assert sorted(cores) == list(allowed_cores())


@pytest.mark.skipif(len(lanes(2)) < 2, reason="there is one core")
def test_only_cases_that_just_compute_run_side_by_side(project, tmp_path):
    found = overlaps(project, tmp_path, "")
    assert found
    assert not [names for names in found if "waiting" in names]


def test_one_lane_runs_one_call_at_a_time(project, tmp_path):
    assert overlaps(project, tmp_path, "lanes = 1") == []


def test_a_case_with_helpers_in_only_some_calls_gets_every_core(project):
    project.suite(
        """
        import hashlib, itertools, threading
        calls = itertools.count(1)
        def time_it():
            spend(1)
            if next(calls) % 12 == 0:
                helper = threading.Thread(target=hashlib.sha256, args=[bytes(4 << 20)])
                helper.start()
                helper.join()
        time_it.number = 1
        """,
        clock=True,
    )
    project.branch()
    (case,) = project.compare("--every-case").report.cases
    assert [pair.pinned for pair in case.pairs] == [False] * 6
