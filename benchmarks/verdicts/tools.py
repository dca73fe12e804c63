"""Runs each tool as a user would, and puts what it said in one form."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from asvbot.model import Frozen, Verdict
from asvbot.report.store import read_report
from verdicts.subject import ONE_THREAD, Head, Subject

_ASV_ROW = re.compile(r"^\| ([+-]) .*\.time_(\w+)", re.MULTILINE)
_PYTEST_ROW = re.compile(r"test_(\w+) \(\w+\) - Field 'min' has failed \w+: [\d.]+ > (\d)")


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


def _command(
    subject: Subject, *arguments: str, result: Path | None = None, python: str = sys.executable
) -> tuple[str, float]:
    # asv looks for uv on PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    variables = {"PATH": path, "ASVBOT_CACHE_DIR": str(cache_of(subject))}
    variables |= ONE_THREAD if subject.is_pytest else {}  # asv's config sets them.
    started = time.monotonic()
    done = subprocess.run(
        [python, "-Pm", *arguments],
        cwd=subject.repository.path,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    if not (result.exists() if result else done.returncode in (0, 1)):
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr, time.monotonic() - started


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


def run_pytest(subject: Subject, head: Head, run: Run) -> Iterator[Run]:
    """By `min`, the steadiest of its figures. One measurement serves both limits."""
    folder = cache_of(subject) / f"pytest-{int(run.neighbour)}"
    python, seconds = str(folder / "bin/python"), 0.0
    _command(subject, "uv", "venv", "--python", sys.executable, str(folder))
    # In its default mode, pytest would import the checkout, which has no extension.
    pytest = ["pytest", "benchmarks", "--import-mode=importlib", "-p", "no:cacheprovider"]
    pytest += [f"--benchmark-storage={folder}/saved"]
    for branch, flags in {
        "main": ["--benchmark-save=base"],
        head.branch: ["--benchmark-compare", "--benchmark-compare-fail", "min:5%", "min:2%"],
    }.items():
        subject.repository.run("checkout", "--quiet", branch)
        install = ["uv", "pip", "install", "--python", python, "--reinstall-package=work"]
        _command(subject, *install, "--group=bench", ".")
        subject.repository.run("clean", "--quiet", "-fd")
        output, more = _command(subject, *pytest, *flags, result=folder / "saved", python=python)
        seconds += more
    if "Comparing against benchmarks from" not in output or "(NOW)" not in output:
        sys.exit(f"pytest gave no verdict:\n{output}")
    for limit in "52":
        said = {name for name, over in _PYTEST_ROW.findall(output) if over == limit}
        rows = tuple(
            Row(
                name=name,
                extra=extra,
                verdict=Verdict.SLOWER if name in said else Verdict.UNCHANGED,
            )
            for name, extra in head.extra.items()
        )
        yield run.model_copy(update={"tool": f"pytest {limit}%", "seconds": seconds, "rows": rows})


def prepare_asvbot(subject: Subject, head: Head) -> None:
    """Builds both commits, with no budget left for measuring."""
    file = cache_of(subject) / f"{head.branch}.json"
    flags = ["--budget=0.001", f"--json={file}"]
    _command(subject, "asvbot", "compare", "main", head.branch, *flags, result=file)


def run_asvbot(subject: Subject, head: Head, run: Run, flags: Sequence[str], file: Path) -> Run:
    flags = [*flags, f"--json={file}", *["--sandbox"] * run.sandbox]
    _, seconds = _command(subject, "asvbot", "compare", "main", head.branch, *flags, result=file)
    report = read_report(file)
    cases = {case.name.rpartition(".")[2].partition("_")[2]: case for case in report.cases}
    rows = tuple(
        Row(
            name=name, extra=head.extra[name], verdict=c.verdict, ratio=c.ratio, interval=c.interval
        )
        for name, c in cases.items()
    )
    alarms = sum(family.verdict.is_alarm for family in report.families)
    return run.model_copy(update={"seconds": seconds, "rows": rows, "family_alarms": alarms})
