"""A public project's latest merged changes, on its whole suite, beside `asv continuous`."""

import re
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path

from asvbot.config.asv_config import load_asv_config
from asvbot.judge.decision import State, decide_run
from asvbot.model import Frozen, Report, Verdict
from asvbot.report.store import read_report
from projects.clone import Clone, Entry


class Change(Frozen):
    commit: str
    # Of asv's time.
    share: float
    timed: int
    cases: int
    is_sure_pass: bool
    # With every case timed: whether any alarm held, and the slower cases that were `unaffected`.
    changes_timing: bool | None = None
    missed: tuple[str, ...] = ()


def replay(entry: Entry, folder: Path, count: int, every_case: bool) -> list[Change]:
    """It resumes. Both tools start with their environments made, and build what they need."""
    clone = Clone(entry, folder)
    if not folder.exists():
        clone.create()
    log = clone.git.run(
        "log", "--first-parent", f"-{count}", "--format=%h", entry.head, "--", entry.package
    )
    commits = log.split()[::-1]
    if not (folder / "asv").exists():
        (folder / "asv").write_text(str(_in_asv(clone, commits[-1])))
    changes = []
    for commit in commits:
        seconds, report = _compare(clone, commit, "default")
        change = Change(
            commit=commit,
            share=seconds / float((folder / "asv").read_text()),
            timed=sum(bool(c.pairs) and c.verdict is not Verdict.UNAFFECTED for c in report.cases),
            cases=len(report.cases),
            is_sure_pass=decide_run(report).state is State.PASS
            and not any(case.verdict is Verdict.INCONCLUSIVE for case in report.cases),
        )
        changes.append(_checked(clone, change, report, every_case))
        print(folder.name, f"{seconds:.0f} s", changes[-1], flush=True)
    return changes


def rows(changes: Sequence[Change]) -> list[str]:
    shares = [each.share for each in changes]
    harmless = [each for each in changes if not each.changes_timing]
    checked = [each for each in changes if each.changes_timing is not None]
    return [
        f"median {statistics.median(shares):.2f}, mean {statistics.fmean(shares):.2f}",
        f"{sum(each.is_sure_pass for each in harmless)} of {len(harmless)}",
        f"{sum(len(each.missed) for each in checked)}, in {len(checked)} changes",
    ]


def _checked(clone: Clone, change: Change, report: Report, every_case: bool) -> Change:
    """An alarm counts if a second run, with that case timed, has it too."""
    unaffected = [case.label for case in report.cases if case.verdict is Verdict.UNAFFECTED]
    first = report
    if every_case and unaffected:
        first = _compare(clone, change.commit, "every", "--every-case")[1]
    alarms = {case.label: case.verdict for case in first.cases if case.verdict.is_alarm}
    if alarms:
        flags = ["--every-case", *(f"--bench=^{re.escape(label)}$" for label in alarms)]
        again = _compare(clone, change.commit, f"again-{len(alarms)}", *flags)[1]
        alarms = {c.label: c.verdict for c in again.cases if alarms.get(c.label) is c.verdict}
    missed = tuple(label for label in unaffected if alarms.get(label) is Verdict.SLOWER)
    known = bool(alarms) if alarms or every_case else None
    return change.model_copy(update={"changes_timing": known, "missed": missed})


def _compare(clone: Clone, commit: str, name: str, *flags: str) -> tuple[float, Report]:
    file = clone.folder / f"{commit}-{name}.json"
    if not file.exists():
        clone.git.run("checkout", "--quiet", "--force", "--detach", commit)
        if not (clone.folder / "cache-asvbot").exists():
            clone.compare(f"{commit}~", commit, "--budget=0.001")
        outcome, report = clone.compare(f"{commit}~", commit, *flags)
        assert report, outcome.errors
        file.with_suffix(".seconds").write_text(str(outcome.seconds))
        shutil.move(clone.folder / "report.json", file)
    return float(file.with_suffix(".seconds").read_text()), read_report(file)


def _in_asv(clone: Clone, commit: str) -> float:
    """In the one environment that asvbot chooses."""
    _, report = _compare(clone, commit, "environment", "--budget=0.001")
    name, python = report.environments[0].name, report.environments[0].python
    environment = f"--environment={name.partition('-')[0]}:{python}"
    for module in clone.entry.not_for_asv:
        (load_asv_config(clone.config).suite_folder / module).unlink()
    clone.asv("setup", environment)
    outcome = clone.asv("continuous", environment, *map(clone.git.commit, (f"{commit}~", commit)))
    assert "SIGNIFICANTLY" in outcome.output or "PERFORMANCE" in outcome.output, outcome.output
    return outcome.seconds
