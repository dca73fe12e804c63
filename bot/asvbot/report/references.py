"""The table with a column for each further reference, and whether head wins back a loss."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from asvbot.model import Against, Case, Report, Verdict
from asvbot.names import Names
from asvbot.report import figures

_MOST_UNCHANGED = 10


@dataclass(frozen=True, slots=True)
class ReferenceCell:
    value: str
    # Of head, from this reference.
    change: str
    # Of what base had lost since the reference: "all", "part", "none" or "unclear". Else empty.
    recovery: str
    verdict: str = ""


@dataclass(frozen=True, slots=True)
class ReferenceLine:
    name: str
    cells: tuple[ReferenceCell, ...]
    base: str
    head: str
    change: str


def reference_lines(report: Report, names: Names) -> tuple[ReferenceLine, ...]:
    """For the cases that differ anywhere. While they are few, for all that were timed."""
    timed = {case.id for case in report.cases if any(each.ratio for each in case.against)}
    lines, shown = [], timed if len(timed) <= _MOST_UNCHANGED else set()
    for case in report.cases:
        against = {each.commit: each for each in case.against}
        differs = case.verdict.is_alarm or any(each.verdict.is_alarm for each in case.against)
        if against and (differs or case.id in shown):
            cells = (_cell(case, against.get(each.commit)) for each in report.references[:10])
            base, head = (figures.quantity(value, case.unit) for value in (case.base, case.head))
            change = figures.change(case.ratio)
            lines.append(ReferenceLine(names.of(case), tuple(cells), base, head, change))
    return tuple(lines)


def reference_counts(report: Report) -> tuple[Mapping[str, int], ...]:
    """For each reference, head's verdicts against it."""
    every = [each for case in report.cases for each in case.against]
    return tuple(
        Counter(each.verdict.value for each in every if each.commit == reference.commit)
        for reference in report.references[:10]
    )


def _cell(case: Case, against: Against | None) -> ReferenceCell:
    if against and against.verdict is Verdict.UNAFFECTED and not against.ratio:
        value = figures.quantity(case.head, case.unit)
        return ReferenceCell(value, against.verdict.value, _recovery(case, against))
    if not (against and against.ratio and case.head):
        return ReferenceCell(figures.NO_FIGURE, figures.NO_FIGURE, "")
    # Through head, which both were paired with: its own time was taken at another moment.
    value = figures.quantity(case.head / against.ratio, case.unit)
    change = figures.change(against.ratio)
    return ReferenceCell(value, change, _recovery(case, against), against.verdict.value)


def _recovery(case: Case, against: Against) -> str:
    base_over_reference = (against.ratio or 1) / (case.ratio or 1)
    loss = 1 / base_over_reference if case.higher_is_better else base_over_reference
    gained = case.verdict is Verdict.FASTER
    if loss <= 1 + case.threshold:
        return ""
    if against.verdict is Verdict.SLOWER:
        return "part" if gained else "none"
    if against.verdict is Verdict.INCONCLUSIVE:
        return "unclear"
    return "all" if gained else ""
