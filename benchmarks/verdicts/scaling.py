"""Time and memory against the number of cases."""

import os
import subprocess
import sys
import time
from pathlib import Path

from verdicts.subject import IN_THIS_PYTHON, Subject

_SUITE = """\
from work import UNITS

def time_loop(case):
    for _ in range(UNITS["loop"]):
        pass

time_loop.params = list(range({cases}))
time_loop.sample_time = 0.0001
"""


def measure(folder: Path, cases: int) -> tuple[float, float]:
    """Seconds, and the peak MB of the bot's largest process."""
    subject = Subject.create(
        folder, {"wide.py": _SUITE.format(cases=cases)}, IN_THIS_PYTHON, ["loop"]
    )
    outputs = [
        "--threshold=10",
        "--every-case",
        f"--json={folder}/report.json",
        f"--markdown={folder}/comment.md",
    ]
    command = [
        sys.executable,
        "-m",
        "asvbot",
        "compare",
        "main",
        subject.head([0]).branch,
        *outputs,
    ]
    started = time.monotonic()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"The run of {cases} cases failed. Repeat it in {folder}: {' '.join(command)}")
    return time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6
