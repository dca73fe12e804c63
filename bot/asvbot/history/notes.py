"""What the base branch's history, on the same machine, says about a report's cases."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from asvbot.errors import UsageError
from asvbot.history.timelines import Timeline, timelines
from asvbot.model import Case, Finding, FindingKind, Verdict, percent_change
from asvbot.stats import changes

_COMMITS_BACK, _MOST_VALUES = 500, 50


def noted(cases: Sequence[Case], folders: Sequence[Path], branch: Sequence[str]) -> list[Case]:
    known = {}
    for machine in {case.machine for case in cases} - {""}:
        with suppress(UsageError):  # `asvbot history` names the file. It must not cost a verdict.
            for line in timelines(folders, branch[-_COMMITS_BACK:], machine):
                known[machine, line.environment, line.label] = line
    lines = (known.get((case.machine, case.environment, case.label)) for case in cases)
    return [_noted(case, line) if line else case for case, line in zip(cases, lines, strict=True)]


def _noted(case: Case, line: Timeline) -> Case:
    values, commits = line.values[-_MOST_VALUES:], line.commits[-_MOST_VALUES:]
    if len(values) < 3:
        return case
    findings = list(case.findings)
    spread = changes.noise(values)
    if spread > 2 * case.threshold and case.verdict not in (Verdict.UNCHANGED, Verdict.UNAFFECTED):
        findings.append(Finding(kind=FindingKind.KNOWN_NOISY, detail=f"{spread:.0%}"))
    found = changes.changes_in(values, case.threshold, case.higher_is_better)
    for change in [each for each in found if each.is_regression][-1:]:
        when = "up to" if change.is_drift else "at"
        detail = f"{percent_change(change.ratio)} {when} {commits[change.bad][:10]}"
        findings.append(Finding(kind=FindingKind.REGRESSED_ON_BASE, detail=detail))
    return case.model_copy(update={"history": values, "findings": tuple(findings)})
