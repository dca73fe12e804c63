"""Runs either tool as a user would, and puts what it said in one form."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from asvbot.model import Frozen, Verdict
from asvbot.report.store import read_report
from verdicts.subject import Head, Subject

_ASV_ROW = re.compile(r"^\| ([+-]) .*\.time_(\w+)", re.MULTILINE)


class Row(Frozen):
    extra: int
    verdict: Verdict
    interval: tuple[float, float] | None = None


class Run(Frozen):
    tool: str
    scenario: str
    neighbour: bool
    seconds: float
    rows: tuple[Row, ...]
    family_alarms: int = 0
    report: Path | None = None


def _command(subject: Subject, *arguments: str) -> tuple[str, float]:
    # asv looks for uv on PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=subject.repository.path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout, time.monotonic() - started


def prepare_asv(subject: Subject) -> None:
    if not Path("~/.asv-machine.json").expanduser().exists():
        _command(subject, "asv", "machine", "--yes")
    _command(subject, "asv", "setup")


def run_asv(subject: Subject, head: Head, scenario: str, neighbour: bool) -> Run:
    output, seconds = _command(subject, "asv", "continuous", "main", head.branch)
    if "SIGNIFICANTLY" not in output:
        sys.exit(f"asv continuous gave no verdict:\n{output}")
    signs = {"+": Verdict.SLOWER, "-": Verdict.FASTER}
    said = {name: signs[sign] for sign, name in _ASV_ROW.findall(output)}
    rows = (
        Row(extra=n, verdict=said.get(name, Verdict.UNCHANGED)) for name, n in head.extra.items()
    )
    return Run(
        tool="asv", scenario=scenario, neighbour=neighbour, seconds=seconds, rows=tuple(rows)
    )


def run_asvbot(subject: Subject, head: Head, scenario: str, neighbour: bool, file: Path) -> Run:
    _, seconds = _command(subject, "asvbot", "compare", "main", head.branch, f"--json={file}")
    report = read_report(file)
    rows = (
        Row(extra=head.extra[c.name.partition(".time_")[2]], verdict=c.verdict, interval=c.interval)
        for c in report.cases
    )
    return Run(
        tool="asvbot",
        scenario=scenario,
        neighbour=neighbour,
        seconds=seconds,
        rows=tuple(rows),
        family_alarms=sum(family.verdict is not Verdict.INCONCLUSIVE for family in report.families),
        report=file,
    )


def prepare_asvbot(subject: Subject, head: Head) -> None:
    """Builds both commits, with no budget left for measuring."""
    command = [sys.executable, "-m", "asvbot", "compare", "main", head.branch, "--budget=0.001"]
    subprocess.run(command, cwd=subject.repository.path, capture_output=True)
