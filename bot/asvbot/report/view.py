"""What templates are given. Overrides rely on these fields, so they are public."""

import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from asvbot.judge.decision import Decision, decide_run
from asvbot.model import SIDES, Case, Family, FindingKind, ImportTime, Overall, Report, Verdict
from asvbot.names import Names
from asvbot.report import figures
from asvbot.report.causes import CauseView, cause_view
from asvbot.report.next_steps import NextSteps, next_steps
from asvbot.report.references import ReferenceLine, reference_counts, reference_lines
from asvbot.report.rows import Row, mark_of, row_of
from asvbot.report.tables import Grid, Table, every_table, grid_of, tables_around
from asvbot.report.tallies import count_passing, count_reasons, outcome_of
from asvbot.stats.resolution import resolution_of

T = TypeVar("T")

_UNDECIDED = (Verdict.FAILED, Verdict.NOT_RUN, Verdict.INCONCLUSIVE)
# Of the cases that are not worse, from the least important.
_LESSER = (
    *(Verdict.SKIPPED, Verdict.UNAFFECTED, Verdict.UNCHANGED),
    *(Verdict.ADDED, Verdict.REMOVED, Verdict.FIXED),
    *(Verdict.FASTER, Verdict.NOT_RUN, Verdict.INCONCLUSIVE, Verdict.FAILED, Verdict.SLOWER),
)


@dataclass(frozen=True, slots=True)
class Shift:
    module: str
    backend: str
    environment: str
    cases: int
    verdict: str
    change: str
    interval: str
    shard: str = ""


@dataclass(frozen=True)
class View:
    outcome: str
    # What blocks, by `Reason.kind`, and the other cases by verdict.
    reasons: Mapping[str, int]
    passing: Mapping[str, int]
    # By verdict, and under the further names that `view_of` adds.
    counts: Mapping[str, int]
    shifts: tuple[Shift, ...]
    worse: tuple[Row, ...]
    undecided: tuple[Row, ...]
    better: tuple[Row, ...]
    # Added, removed or fixed.
    other: tuple[Row, ...]
    edited: tuple[str, ...]
    # Each name, with its version on base and on head.
    packages: tuple[tuple[str, str | None, str | None], ...]
    tables: tuple[Table, ...]
    base: Mapping[str, str]
    head: Mapping[str, str]
    machines: tuple[Mapping[str, Any], ...]
    selection: str
    # The steady loss that `unchanged` rules out, in the median case and in the least sensitive.
    resolution: str
    coarsest_resolution: str
    # Unchanged or unaffected, with a finding.
    noted: tuple[Row, ...] = ()
    accepted: tuple[Row, ...] = ()
    causes: tuple[CauseView, ...] = ()
    references: tuple[str, ...] = ()
    reference_lines: tuple[ReferenceLine, ...] = ()
    reference_counts: tuple[Mapping[str, int], ...] = ()
    # Base's and head's names, where they were given conditions.
    conditions: tuple[str, ...] = ()
    release: str = ""
    overall: Overall | None = None
    overall_parts: tuple[Overall, ...] = ()
    imports: tuple[ImportTime, ...] = ()
    problems: tuple[str, ...] = ()
    not_installed: tuple[Mapping[str, str], ...] = ()
    # Base's and head's, in each environment where they differ from the others'.
    versions_from: tuple[tuple[str, str], ...] = ()
    added: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    suite: Mapping[str, str] | None = None
    pythons: tuple[str, ...] = ()
    other_pythons: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()
    # The cases that did not fit in the comment.
    omitted: int = 0
    # A cost in a smaller share of processes, or only after more calls, can go unseen.
    least_share: str = ""
    fewest_calls: int | None = None
    # Reasons for skips, with their counts: of backends that ran no case at all, and the rest.
    absent: tuple[tuple[str, int], ...] = ()
    other_skips: tuple[tuple[str, int], ...] = ()
    # That of most cases, and whether some have another.
    threshold: str = ""
    has_other_thresholds: bool = False
    # Each check that was skipped, and for how many cases.
    unchecked: tuple[tuple[str, int], ...] = ()
    next_steps: NextSteps = field(default_factory=NextSteps)
    pull_request: str = ""
    is_cut: bool = False
    _grid: Grid = field(default_factory=dict)
    # Beside an operator's lines that changed, so that a reader sees which shapes did not.
    _other_lines: int = 8

    @property
    def has_moved(self) -> bool:
        """Whether the overall figure is news."""
        moved = self.overall and (self.overall.slower or self.overall.faster)
        return bool(moved or self.shifts or self.conditions)

    @property
    def worse_tables(self) -> tuple[Table, ...]:
        """They hold their operators' better cases too."""
        changed = [*self.worse, *self._better(beside_worse=True)]
        return tables_around(changed, self._grid, self._other_lines)

    @property
    def better_tables(self) -> tuple[Table, ...]:
        return tables_around(self._better(beside_worse=False), self._grid, self._other_lines)

    def _better(self, beside_worse: bool) -> list[Row]:
        places = {row.place for row in self.worse if row.backend}
        return [row for row in self.better if (row.place in places) == beside_worse]

    @property
    def size(self) -> int:
        lines = sum(len(table.lines) for table in self.tables)
        return lines + sum(len(getattr(self, name)) for name in _BY_IMPORTANCE)

    def cut_to(self, size: int) -> "View":
        """Keeps the `size` rows that matter most. The counts stay those of the whole report."""
        left = size

        def take(rows: tuple[T, ...]) -> tuple[T, ...]:
            nonlocal left
            kept = rows[:left]
            left -= len(kept)
            return kept

        sections: dict[str, Any] = {name: take(getattr(self, name)) for name in _BY_IMPORTANCE}
        sections["_other_lines"] = min(self._other_lines, left)
        tables = tuple(replace(table, lines=take(table.lines)) for table in self.tables if left)
        cut = replace(self, **sections, tables=tables, is_cut=size < self.size)
        return replace(cut, omitted=len(self._cases - cut._cases))

    @cached_property
    def _cases(self) -> set[tuple[str, str]]:
        """Those that have a row or a cell. One may have several."""
        lists = self.worse, self.undecided, self.accepted, self.better, self.noted, self.other
        tables = *self.worse_tables, *self.better_tables, *self.tables
        cells = (line.cells for table in tables for line in table.lines)
        return {(row.environment, row.label) for row in itertools.chain(*lists, *cells) if row}


_BY_IMPORTANCE = (
    *("causes", "worse", "shifts", "undecided", "accepted", "better", "noted", "other"),
    *("reference_lines", "edited", "added", "other_skips", "packages", "overall_parts"),
)


def view_of(report: Report, decision: Decision | None = None, is_last_run: bool = False) -> View:
    cases, decision = report.cases, decision or decide_run(report)
    several, names = len({case.environment for case in cases}) > 1, Names(cases)

    def rows(selected: Iterable[Case]) -> tuple[Row, ...]:
        return tuple(row_of(case, names, several) for case in selected)

    def having(*verdicts: Verdict) -> list[Case]:
        return [c for v in verdicts for c in cases if c.verdict is v and not c.is_worse]

    worse = sorted((case for case in cases if case.is_worse), key=_gravity, reverse=True)
    counts = {verdict.value: len(having(verdict)) for verdict in Verdict}
    for verdict in (Verdict.SLOWER, Verdict.BROKEN):
        counts[verdict.value] = sum(c.verdict is verdict and not c.accepted for c in worse)
    counts["flagged"] = len(worse) - counts["slower"] - counts["broken"]
    for verdict in (Verdict.SLOWER, Verdict.FASTER, Verdict.INCONCLUSIVE):
        counts[f"shifts-{verdict}"] = sum(family.verdict is verdict for family in report.families)
    counts["accepted"] = len(having(Verdict.SLOWER)) + sum(f.accepted for f in report.families)
    counts["shifts-slower"] -= sum(family.accepted for family in report.families)
    counts["probably-slower"] = sum(c.is_probably_slower for c in having(Verdict.INCONCLUSIVE))
    counts["jobs-failed"] = len(report.problems)
    noted = [case for case in having(Verdict.UNCHANGED, Verdict.UNAFFECTED) if case.findings]
    counts["wrong-on-base"] = sum(
        case.has(FindingKind.OUTPUT_DIFFERS) and not case.is_worse for case in cases
    )
    counts["flaky"] = sum(case.is_flaky_on_head for case in cases)
    skipped = having(Verdict.SKIPPED)
    lacking = {case.backend for case in skipped} - {""}
    lacking -= {case.backend for case in cases if case.verdict is not Verdict.SKIPPED}
    absent = [case for case in skipped if case.backend in lacking]
    counts["absent"] = len(absent)
    # The footer counts the others, and names a missing backend once.
    grid = grid_of(
        rows(
            c
            for c in cases
            if c.findings
            or not (c.verdict is Verdict.UNAFFECTED or (c.verdict is Verdict.SKIPPED and c.backend))
        )
    )
    quickened = {case.operation for case in cases if case.verdict is Verdict.FASTER}
    seen = resolution_of(cases)
    thresholds = Counter(case.threshold for case in cases).most_common()
    changes = (e.package_changes.items() for e in report.environments)
    sources = (each.versions_from for each in report.environments)
    return View(
        outcome=outcome_of(decision),
        reasons=count_reasons(decision),
        passing=count_passing(report, decision),
        counts=counts,
        shifts=tuple(_shift(family, several) for family in report.families),
        worse=rows(worse),
        undecided=rows(in_order_of_importance(having(*_UNDECIDED))),
        better=rows(sorted(having(Verdict.FASTER), key=attrgetter("magnitude"), reverse=True)),
        other=rows(having(Verdict.REMOVED, Verdict.ADDED, Verdict.FIXED)),
        noted=tuple(
            # A case may lose to its fallback only because head made that quicker.
            replace(row, is_standing=row.is_standing and case.operation not in quickened)
            for case, row in zip(noted, rows(noted), strict=True)
        ),
        marks=frozenset(map(mark_of, cases)) - {""},
        accepted=rows(having(Verdict.SLOWER)),
        causes=tuple(cause_view(case, names) for case in worse if case.cause)[:5],
        references=tuple(each.ref or each.commit[:10] for each in report.references[:10]),
        reference_lines=reference_lines(report, names),
        reference_counts=reference_counts(report),
        conditions=tuple(report.conditions.get(s, s) for s in SIDES) if report.conditions else (),
        release=report.release,
        overall=next(iter(report.overall), None),
        overall_parts=report.overall[1:],
        imports=tuple(sorted(report.imports, key=lambda each: not each.brought_by)[:3]),
        problems=report.problems[:4],
        not_installed=tuple(each.model_dump() for each in report.not_installed[:5]),
        versions_from=tuple(dict.fromkeys((s["base"], s["head"]) for s in sources if len(s) > 1))[
            :3
        ],
        warnings=report.warnings[:10],
        suite=report.suite.model_dump() if report.suite else None,
        pythons=tuple(dict.fromkeys(each.python for each in report.environments))[:10],
        other_pythons=report.other_pythons[:10],
        added=report.added,
        edited=report.edited,
        packages=tuple(dict.fromkeys((name, *pair) for name, pair in itertools.chain(*changes))),
        tables=every_table(grid),
        _grid=grid,
        absent=skips_of(absent)[:10],
        other_skips=skips_of([case for case in skipped if case.backend not in lacking]),
        base=report.base.model_dump(),
        head=report.head.model_dump(),
        machines=tuple(machine.model_dump() for machine in report.machines[:10]),
        selection=report.selection,
        resolution=figures.percent(statistics.median(seen.losses)) if seen else "",
        coarsest_resolution=figures.percent(max(seen.losses)) if seen else "",
        least_share=f"{math.ceil(100 * seen.share_of_processes)}%" if seen else "",
        fewest_calls=seen.calls if seen else None,
        threshold=figures.percent(thresholds[0][0]) if thresholds else "",
        has_other_thresholds=len(thresholds) > 1,
        unchecked=tuple(Counter(name for c in cases for name in c.unchecked).most_common(10)),
        next_steps=next_steps(report, decision, is_last_run),
        pull_request=number
        if (number := report.pull_request[-12:].rpartition("#")[2]).isdecimal()
        else "",
    )


def in_order_of_importance(cases: Iterable[Case]) -> list[Case]:
    def importance(case: Case) -> tuple[int, bool, float]:
        if case.is_worse:
            return len(_LESSER) + 1, *_gravity(case)
        if case.is_probably_slower:
            return len(_LESSER), False, case.least_loss
        size = case.magnitude if case.ratio else 0.0
        if case.verdict is Verdict.INCONCLUSIVE and case.ratio:
            size *= 1 if (case.ratio > 1) != case.higher_is_better else -1
        return (
            _LESSER.index(case.verdict),
            bool(case.findings) and case.verdict not in _UNDECIDED,
            size,
        )

    return sorted(cases, key=importance, reverse=True)


def _gravity(case: Case) -> tuple[bool, float]:
    """A wrong output or a lost backend outranks any slowdown, as a broken case does."""
    return not case.ratio or case.has_fault, case.magnitude


def skips_of(skipped: Sequence[Case]) -> tuple[tuple[str, int], ...]:
    backends: dict[str, set[str]] = defaultdict(set)
    for case in skipped:
        backends[case.detail] |= {case.backend} - {""}
    return tuple(
        (f"{reason} ({', '.join(sorted(backends[reason]))})" if backends[reason] else reason, count)
        for reason, count in Counter(case.detail for case in skipped).most_common()
    )


def _shift(family: Family, name_environment: bool) -> Shift:
    return Shift(
        family.module,
        family.backend,
        family.environment if name_environment else "",
        family.cases,
        family.verdict.value,
        figures.change(family.ratio),
        figures.interval(family.interval),
        family.shard,
    )
