"""Cases that say that they may share a process."""

import pytest

pytestmark = pytest.mark.slow

SUITE = """
    asvbot_share_process = True
    SEEN = set()
    def time_it(n):
        SEEN.add(n)
        spend(%s)
    time_it.params = list(range(4))
"""


def test_an_all_clear_may_come_from_shared_processes(project):
    project.suite(SUITE % "len(SEEN)", clock=True)
    project.branch()
    cases = project.compare("--every-case").report.cases
    assert all(case.verdict == "unchanged" and case.pairs[0].shared for case in cases)
    assert max(pair.base[0] for case in cases for pair in case.pairs) > 1


def test_an_alarm_is_confirmed_in_processes_of_its_own(project):
    project.suite(SUITE % "lib.COST if n == 0 or len(SEEN) > 1 else 1", clock=True)
    project.branch({"lib.py": "COST = 2"})
    done = project.compare()
    assert list(done.verdicts.values()) == ["slower", "unchanged", "unchanged", "unchanged"]
    assert not any(pair.shared for pair in done.cases["time_it(0)"].pairs)


def test_on_a_gpu_one_pair_of_its_own_confirms_an_alarm_or_overrules_it(project):
    project.suite(SUITE % "lib.COST if n == 0 or len(SEEN) > 1 else 1", clock=True)
    card = "import sys; sys.modules['_asvbot_worker.holdings'].has_accelerator = lambda: True"
    project.write({"benchmarks/__init__.py": card})
    project.branch({"lib.py": "COST = 2"})
    done = project.compare()
    assert list(done.verdicts.values()) == ["slower", "unchanged", "unchanged", "unchanged"]
    assert sum(not pair.shared for pair in done.cases["time_it(0)"].pairs) == 1
