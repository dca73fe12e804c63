"""One commit's backends, side by side for each operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from asvbot.model import Case, CaseId, FindingKind, Machine, Operation, Verdict
from asvbot.report import figures, templating
from asvbot.report.names import Names
from asvbot.report.pages import page
from asvbot.report.rows import mark_of
from asvbot.report.view import skips_of


@dataclass(frozen=True, slots=True)
class Pairing:
    """The backend that a case was timed beside."""

    baseline: str
    is_fallback: bool


@dataclass(frozen=True, slots=True)
class SpeedUp:
    baseline: str
    baseline_time: str
    # The baseline's time over this one's.
    ratio: float
    # The longer time over the shorter, and its interval.
    factor: str
    interval: str
    verdict: str
    is_loss_to_fallback: bool


@dataclass(frozen=True, slots=True)
class Cell:
    operator: str
    backend: str
    seconds: float | None
    time: str
    mark: str
    rate: str
    # None for a plain backend, and for a wrong output.
    speed_up: SpeedUp | None
    problem: str


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    cells: Mapping[str, Cell]

    @property
    def has_comparison(self) -> bool:
        return any(cell.speed_up or cell.problem for cell in self.cells.values())


@dataclass(frozen=True)
class Matrix:
    commit: str
    machine: Machine
    backends: tuple[str, ...]
    lines: tuple[Line, ...]
    skips: tuple[tuple[str, int], ...]
    marks: frozenset[str]

    @property
    def compared(self) -> list[Cell]:
        """Losses to a fallback come first, then faults, and the rest from the least speed-up."""

        def rank(cell: Cell) -> tuple[int, float]:
            up = cell.speed_up
            return (0 if up.is_loss_to_fallback else 2, up.ratio) if up else (1, 0)

        cells = (cell for line in self.lines for cell in line.cells.values())
        return sorted((cell for cell in cells if cell.speed_up or cell.problem), key=rank)

    @property
    def losses(self) -> list[Cell]:
        return [c for c in self.compared if c.speed_up and c.speed_up.is_loss_to_fallback]

    def text(self) -> str:
        return templating.environment().get_template("backends.txt.j2").render(matrix=self)

    def markdown(self) -> str:
        return templating.environment().get_template("backends.md.j2").render(matrix=self)

    def page(self) -> str:
        say, mark = templating.macros("backend_phrases.j2"), templating.macros("phrases.j2").mark
        rows = [
            {
                "operator": cell.operator,
                "backend": cell.backend,
                "seconds": cell.seconds,
                "time": cell.time + mark(cell.mark),
                "rate": cell.rate,
                "said": say.speed_up(up) if (up := cell.speed_up) else cell.problem,
                "baseline": up and [up.baseline, up.baseline_time],
                "ratio": up and up.ratio,
                "verdict": up and up.verdict,
                "loses": up and up.is_loss_to_fallback,
            }
            for cell in self.compared
        ]
        return page("backends.html.j2", rows, matrix=self)


def matrix_of(
    cases: Sequence[Case], pairings: Mapping[CaseId, Pairing], commit: str, machine: Machine
) -> Matrix:
    """A paired case has its baseline's time as `base`."""
    shown = [case for case in cases if case.verdict is not Verdict.SKIPPED]
    several, names = len({case.environment for case in shown}) > 1, Names(shown)
    lines: dict[Operation, tuple[str, dict[str, Cell]]] = {}
    for case in shown:
        label = names.of_operation(case) + f" in {case.environment}" * several
        _, cells = lines.setdefault(case.operation, (label, {}))
        cells[case.backend] = _cell(case, label, pairings.get(case.id))
    return Matrix(
        commit,
        machine,
        backends=tuple(dict.fromkeys(case.backend for case in shown)),
        lines=tuple(Line(*line) for line in lines.values()),
        skips=skips_of([case for case in cases if case.verdict is Verdict.SKIPPED]),
        marks=frozenset(map(mark_of, shown)) - {""},
    )


def _cell(case: Case, operator: str, pairing: Pairing | None) -> Cell:
    is_wrong = case.has(FindingKind.OUTPUT_DIFFERS)
    return Cell(
        operator,
        case.backend,
        seconds=case.head,
        time=figures.quantity(case.head, case.unit),
        mark=mark_of(case),
        rate="" if is_wrong else figures.rate(case.work, case.head),
        speed_up=_speed_up(case, pairing) if pairing and not is_wrong else None,
        problem="wrong output" if is_wrong else "" if case.head else case.verdict.value,
    )


def _speed_up(case: Case, pairing: Pairing) -> SpeedUp | None:
    if not case.ratio:
        return None
    power = 1 if case.ratio > 1 else -1
    bounds = sorted(bound**power for bound in case.interval or ())
    return SpeedUp(
        pairing.baseline,
        figures.quantity(case.base, case.unit),
        ratio=1 / case.ratio,
        factor=figures.factor(case.ratio**power),
        interval=" to ".join(map(figures.factor, bounds)),
        verdict=case.verdict.value,
        is_loss_to_fallback=pairing.is_fallback and case.verdict is Verdict.SLOWER,
    )
