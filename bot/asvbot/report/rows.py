"""One case, as templates are given it."""

from dataclasses import dataclass

from asvbot.model import BACKEND_PARAM, Case, FindingKind, Verdict
from asvbot.names import Names
from asvbot.report import figures
from asvbot.stats.dispatch import runs_as_named

# On a case that has not changed, these are as true of base.
_STANDING = (
    FindingKind.SLOWER_THAN_FALLBACK,
    FindingKind.KNOWN_NOISY,
    FindingKind.REGRESSED_ON_BASE,
)
_KINDS = {"seconds": "time", "bytes": "memory"}
_TONES = {
    **dict.fromkeys(("faster", "fixed"), "good"),
    **dict.fromkeys(("slower", "inconclusive", "failed", "not-run"), "open"),
}


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    environment: str
    verdict: str
    base: str
    head: str
    unit: str
    change: str
    interval: str
    findings: tuple[tuple[str, str], ...]
    detail: str
    # "fallback" where the library that the backend is named for did not run, or "unproven".
    mark: str = ""
    rate: str = ""
    # Its table, its line there, and its column.
    operator: str = ""
    line: str = ""
    backend: str = ""
    is_worse: bool = False
    # It is unchanged, and base had all its findings.
    is_standing: bool = False
    # Short, and with its parameters named.
    name: str = ""
    threshold: str = ""
    is_probably_slower: bool = False
    # What it measures: "time", "memory" or "value".
    kind: str = "time"
    is_accepted: bool = False
    # A finding that fails the check.
    has_fault: bool = False

    @property
    def tone(self) -> str:
        if self.is_worse:
            return "bad"
        return _TONES.get(self.verdict, "")

    @property
    def place(self) -> tuple[str, str]:
        """Equal for the rows of one table."""
        return self.operator, self.environment

    @property
    def summary(self) -> str:
        """The line of `detail` that names the cause."""
        return self.detail.strip().rpartition("\n")[2]


def row_of(case: Case, names: Names, name_environment: bool) -> Row:
    operator, _, function = case.name.rpartition(".")
    line = function + names.arguments(case, without=BACKEND_PARAM)
    is_standing = all(finding.on_base or finding.kind in _STANDING for finding in case.findings)
    return Row(
        label=case.label,
        environment=case.environment if name_environment else "",
        verdict=case.verdict.value,
        base=figures.quantity(case.base, case.unit),
        head=figures.quantity(case.head, case.unit),
        unit="" if figures.is_known_unit(case.unit) or case.unit == "unit" else case.unit,
        change=figures.change(case.ratio, case.unit),
        interval=figures.interval(case.interval, case.ratio),
        findings=tuple(
            (finding.kind + " on base too" * finding.on_base, finding.detail)
            for finding in case.findings[:10]
        ),
        detail=case.detail,
        mark=mark_of(case),
        rate=figures.rate(case.work, case.head),
        operator=case.group or operator,
        line=names.of_operation(case) if case.group else line,
        backend=case.backend,
        is_worse=case.is_worse,
        is_standing=is_standing and case.verdict in (Verdict.UNCHANGED, Verdict.UNAFFECTED),
        name=names.of(case),
        threshold=figures.percent(case.threshold),
        is_probably_slower=case.is_probably_slower,
        kind="value" if function.startswith("track_") else _KINDS.get(case.unit, "value"),
        is_accepted=case.accepted,
        has_fault=case.has_fault,
    )


def mark_of(case: Case) -> str:
    as_named = runs_as_named(case)
    if as_named or case.head is None or case.unit != "seconds":
        return ""
    return "unproven" if as_named is None else "fallback"
