"""Operators as rows and backends as columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from asvbot.model import Case, FindingKind, Machine, Operation, Verdict
from asvbot.report import figures, templating
from asvbot.report.rows import mark_of
from asvbot.report.view import skips_of


@dataclass(frozen=True, slots=True)
class Cell:
    time: str
    mark: str
    rate: str
    # Over the row's baseline. None for the baseline itself, and for a wrong output.
    speed_up: float | None
    # Its interval is too wide to tell it from the baseline, or to call the two alike.
    is_rough: bool
    problem: str

    @property
    def bar(self) -> float:
        """From -1 to 1, for sixteen times slower to sixteen times quicker."""
        return max(-1, min(1, math.log2(self.speed_up or 1) / 4))


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    baseline: str
    cells: tuple[Cell | None, ...]


@dataclass(frozen=True)
class Matrix:
    commit: str
    machine: Machine
    backends: tuple[str, ...]
    lines: tuple[Line, ...]
    skips: tuple[tuple[str, int], ...]
    marks: frozenset[str]

    def render(self, template: str) -> str:
        return templating.environment().get_template(template).render(matrix=self)


def matrix_of(
    cases: Sequence[Case], baselines: Mapping[Operation, str], commit: str, machine: Machine
) -> Matrix:
    """Each case's `ratio` is over its operation's baseline."""
    shown = [case for case in cases if case.verdict is not Verdict.SKIPPED]
    backends = tuple(dict.fromkeys(case.backend for case in shown))
    several = len({case.environment for case in shown}) > 1
    rows: dict[Operation, dict[str, Cell]] = {}
    for case in shown:
        rows.setdefault(case.operation, {})[case.backend] = _cell(case)
    lines = []
    for operation, cells in rows.items():
        environment, name, params = operation
        label = name + (f"({', '.join(value for _, value in params)})" if params else "")
        label += f" in {environment}" * several
        lines.append(Line(label, baselines.get(operation, ""), tuple(map(cells.get, backends))))
    skips = skips_of([case for case in cases if case.verdict is Verdict.SKIPPED])
    marks = frozenset(map(mark_of, shown)) - {""}
    return Matrix(commit, machine, backends, tuple(lines), skips, marks)


def _cell(case: Case) -> Cell:
    is_wrong = case.has(FindingKind.OUTPUT_DIFFERS)
    return Cell(
        time=figures.quantity(case.head, case.unit),
        mark=mark_of(case),
        rate="" if is_wrong else figures.rate(case.work, case.head),
        speed_up=1 / case.ratio if case.ratio and not is_wrong else None,
        is_rough=case.verdict is Verdict.INCONCLUSIVE,
        problem="wrong output" if is_wrong else "" if case.head else case.verdict.value,
    )
