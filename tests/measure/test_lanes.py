import itertools

import pytest
from asvbot.measure.lanes import ALL_CORES, lanes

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
        os.write(LOG, f"{name} {os.getpid()} {started} {time.monotonic()}\\n".encode())
    LOG = os.open(os.environ["ASV_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    def time_computing(n): spin(f"computing{n}")
    time_computing.params = list(range(8))
    def time_waiting(): spin("waiting", sleep=0.002)
"""


def overlaps(project, tmp_path, settings):
    """The names of each two calls that ran at the same time, warm-ups aside."""
    project.suite(SUITE)
    project.write({".asvbot/settings.toml": settings})
    project.branch()
    log = tmp_path / "calls"
    report = project.compare("--threshold=200", env={"ASV_LOG": str(log)}).report
    assert all(len({pair.round for pair in c.pairs}) == len(c.pairs) >= 3 for c in report.cases)
    calls, warm = [], set()
    for name, pid, start, end in map(str.split, log.read_text().splitlines()):
        if (name, pid) in warm:
            calls.append((float(start), float(end), name))
        warm.add((name, pid))
    return [{a[2], b[2]} for a, b in itertools.pairwise(sorted(calls)) if b[0] < a[1]]


def test_lanes_share_no_core():
    cores = [core for lane in lanes(16) for core in lane.cores]
    assert sorted(cores) == list(ALL_CORES)


@pytest.mark.skipif(len(lanes(2)) < 2, reason="there is one core")
def test_only_cases_that_just_compute_run_side_by_side(project, tmp_path):
    found = overlaps(project, tmp_path, "")
    assert found
    beside_waiting = [names for names in found if "waiting" in names]
    # The pair that plans a case warms it up once more for its first round.
    assert beside_waiting in ([], [{"waiting"}])


def test_one_lane_runs_one_call_at_a_time(project, tmp_path):
    assert overlaps(project, tmp_path, "lanes = 1") == []
