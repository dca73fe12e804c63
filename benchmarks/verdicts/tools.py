"""Runs either tool as a user would, and puts what it said in one form."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from asvbot.model import Frozen, Verdict
from asvbot.report.store import read_report
from verdicts.subject import Head, Subject

_ASV_ROW = re.compile(r"^\| ([+-]) .*\.time_(\w+)", re.MULTILINE)


class Row(Frozen):
    name: str = ""
    extra: int
    verdict: Verdict
    ratio: float | None = None
    interval: tuple[float, float] | None = None


class Run(Frozen):
    tool: str = "asvbot"
    scenario: str
    number: int = 0
    neighbour: bool = False
    sandbox: bool = False
    seconds: float = 0.0
    rows: tuple[Row, ...] = ()
    family_alarms: int = 0

    @property
    def name(self) -> str:
        return f"{self.tool}-{self.scenario}-{self.number}-{int(self.neighbour)}"


def _command(subject: Subject, *arguments: str, result: Path | None = None) -> tuple[str, float]:
    # asv looks for uv on PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=subject.repository.path,
        env={**os.environ, "PATH": path, "ASVBOT_CACHE_DIR": str(cache_of(subject))},
        capture_output=True,
        text=True,
    )
    if not (result.exists() if result else done.returncode in (0, 1)):
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout, time.monotonic() - started


def cache_of(subject: Subject) -> Path:
    return subject.repository.path.with_suffix(".cache")


def prepare_asv(subject: Subject) -> None:
    if not Path("~/.asv-machine.json").expanduser().exists():
        _command(subject, "asv", "machine", "--yes")
    _command(subject, "asv", "setup")


def run_asv(subject: Subject, head: Head, run: Run) -> Iterator[Run]:
    """The factor only changes what is printed, so one measurement serves both."""
    default, seconds = _command(subject, "asv", "continuous", "main", head.branch)
    if "SIGNIFICANTLY" not in default:
        sys.exit(f"asv continuous gave no verdict:\n{default}")
    finer, _ = _command(subject, "asv", "compare", "--factor=1.02", "main", head.branch)
    signs = {"+": Verdict.SLOWER, "-": Verdict.FASTER}
    for tool, output in {"asv": default, "asv 1.02": finer}.items():
        said = {name: signs[sign] for sign, name in _ASV_ROW.findall(output)}
        rows = tuple(
            Row(name=name, extra=extra, verdict=said.get(name, Verdict.UNCHANGED))
            for name, extra in head.extra.items()
        )
        yield run.model_copy(update={"tool": tool, "seconds": seconds, "rows": rows})


def prepare_asvbot(subject: Subject, head: Head) -> None:
    """Builds both commits, with no budget left for measuring."""
    file = cache_of(subject) / f"{head.branch}.json"
    flags = ["--budget=0.001", f"--json={file}"]
    _command(subject, "asvbot", "compare", "main", head.branch, *flags, result=file)


def run_asvbot(subject: Subject, head: Head, run: Run, flags: Sequence[str], file: Path) -> Run:
    flags = [*flags, f"--json={file}", *["--sandbox"] * run.sandbox]
    _, seconds = _command(subject, "asvbot", "compare", "main", head.branch, *flags, result=file)
    report = read_report(file)
    cases = {case.name.partition(".time_")[2]: case for case in report.cases}
    rows = tuple(
        Row(
            name=name, extra=head.extra[name], verdict=c.verdict, ratio=c.ratio, interval=c.interval
        )
        for name, c in cases.items()
    )
    alarms = sum(family.verdict.is_alarm for family in report.families)
    return run.model_copy(update={"seconds": seconds, "rows": rows, "family_alarms": alarms})
