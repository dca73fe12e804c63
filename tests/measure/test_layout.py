import os
import platform
import subprocess
import sys

import pytest

from asvbot.measure.process.worker import layout
from tests.support.tools import program

pytestmark = pytest.mark.slow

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
    return len({subprocess.check_output(command, preexec_fn=layout.fix) for _ in "ab"}) == 1


@pytest.mark.skipif(not can_fix_layout(), reason="this system always randomises addresses")
@pytest.mark.parametrize("flags", [[], ["--sandbox"]], ids=["plain", "sandbox"])
def test_a_pair_shares_a_layout_that_no_other_pair_or_child_has(project, tmp_path, flags):
    """Even in a sandbox that clears the personality, as Ubuntu's AppArmor profile does."""
    clearing = tmp_path / "bwrap"
    clearing.write_text(
        f'#!/bin/sh\nexec /usr/bin/setarch {platform.machine()} {program("bwrap")} "$@"'
    )
    clearing.chmod(0o755)
    project.suite(SUITE)
    project.branch()
    done = project.compare("--every-case", *flags, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    cases = {case.name.rpartition("_")[2]: case for case in done.report.cases}
    for name in ("library", "heap"):
        pairs = cases[name].pairs
        assert all(abs(pair.base[0] - pair.head[0]) < 1 << 20 for pair in pairs)
        assert len({pair.base[0] for pair in pairs}) > 1
    assert all(pair.base != pair.head for pair in cases["child"].pairs)
