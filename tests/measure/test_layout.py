import subprocess
import sys

import pytest

from asvbot.measure.process.worker import layout

SUITE = """
    import ctypes, subprocess, sys
    def library():
        import _decimal
        return id(_decimal.Decimal)
    def track_library(): return library()
    def track_heap(): return ctypes.addressof(ctypes.create_string_buffer(50_000))
    def track_child():
        return int(subprocess.check_output([sys.executable, "-c", "print(id(object()))"]))
"""


def can_fix_layout():
    command = [sys.executable, "-c", "print(id(object()))"]
    with layout.fixed_for_children():
        return subprocess.check_output(command) == subprocess.check_output(command)


@pytest.mark.skipif(not can_fix_layout(), reason="this system always randomises addresses")
def test_a_pair_shares_a_layout_that_no_other_pair_or_child_has(project):
    project.suite(SUITE)
    project.branch()
    cases = {case.name.rpartition("_")[2]: case for case in project.compare().report.cases}
    for name in ("library", "heap"):
        pairs = cases[name].pairs
        assert all(abs(pair.base[0] - pair.head[0]) < 1 << 20 for pair in pairs)
        assert len({pair.base[0] for pair in pairs}) > 1
    assert all(pair.base != pair.head for pair in cases["child"].pairs)
