"""A table for each benchmark, with a row for each shape and a column for each backend."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from asvbot.model import BACKEND_PARAM, Case, Operation, Verdict
from asvbot.names import Names
from asvbot.report.backends.survey import Measured, Survey
from asvbot.report.view import skips_of

_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_TYPE = re.compile("dtype|type|precision")
# The operator suite's classes have a benchmark for each direction and clock.
_OF_AN_OPERATOR = re.compile(r"\.time_(forward|backward)\w*$")
_CLOCK = re.compile(r"(?<=ward)_(on_device|in_graph)$")
_DECIDED = ("faster", "slower", "same")


@dataclass(frozen=True)
class Row:
    benchmark: str
    # In short, by the parameter's name.
    values: Mapping[str, str]
    cells: Mapping[str, Measured]


@dataclass(frozen=True)
class Summary:
    """One backend against its baseline, over a table's rows."""

    backend: str
    baseline: str
    # The geometric mean, of the rows that have a speed-up.
    mean: float | None
    # With their rows' names.
    best: tuple[float, str, bool] | None
    worst: tuple[float, str, bool] | None
    outcomes: Counter[str]


@dataclass(frozen=True)
class Table:
    environment: str
    rows: Sequence[Row]

    @property
    def title(self) -> str:
        """Empty where it gathers benchmarks of one row each."""
        names = {row.benchmark for row in self.rows}
        return names.pop() if len(names) == 1 else ""

    @cached_property
    def cells(self) -> list[Measured]:
        return [cell for row in self.rows for cell in row.cells.values()]

    @property
    def clock(self) -> str:
        return " and ".join(_distinct(cell.clock for cell in self.cells))

    @cached_property
    def baselines(self) -> dict[str, str]:
        """By backend, with the one that others are held against first."""
        found: dict[str, str] = {}
        for cell in self.cells:
            found[cell.case.backend] = found.get(cell.case.backend) or cell.baseline
        return dict(
            sorted(found.items(), key=lambda item: bool(item[1]) or item[0] not in found.values())
        )

    @cached_property
    def keys(self) -> list[str]:
        """The parameters that have a column. A type that never changes stands below the table."""
        first = self.rows[0].values
        same = (k for k in first if all(row.values.get(k) == first[k] for row in self.rows))
        left_out = set(filter(_TYPE.fullmatch, same))
        return [key for key in first if key not in left_out] if self.title else []

    def labels(self, row: Row) -> list[str]:
        if self.keys:
            return [row.values[key] for key in self.keys]
        values = ", ".join(f"{key}={value}" for key, value in row.values.items())
        return [f"{row.benchmark}({values})" if values else row.benchmark]

    @cached_property
    def sizes(self) -> list[str]:
        """The parameters whose numbers differ from row to row."""
        numeric = (k for k in self.keys if all(_is_numeric(k, r.values[k]) for r in self.rows))
        return [key for key in numeric if len({row.values[key] for row in self.rows}) > 1]

    def size(self, row: Row) -> float:
        numbers = (n for key in self.sizes for n in _NUMBER.findall(row.values[key]))
        return math.prod(abs(float(number)) or 1 for number in numbers)

    @property
    def summaries(self) -> list[Summary]:
        return [self._summary(name, to) for name, to in self.baselines.items() if to]

    @property
    def dtypes(self) -> list[str]:
        named = (v for row in self.rows for k, v in row.values.items() if _TYPE.fullmatch(k))
        return _distinct(named) or _distinct(cell.dtype for cell in self.cells)

    def most(self, field: str) -> dict[str, float]:
        """By backend, the largest `error` or `first_call`."""
        found: dict[str, float] = {}
        for cell in self.cells:
            if (value := getattr(cell, field)) is not None:
                found[cell.case.backend] = max(value, found.get(cell.case.backend, 0))
        return found

    @property
    def references(self) -> list[str]:
        return _distinct(cell.reference for cell in self.cells)

    def _summary(self, backend: str, baseline: str) -> Summary:
        cells = [(row.cells[backend], row) for row in self.rows if backend in row.cells]
        ups = [
            (cell.speed_up, ", ".join(self.labels(row)), cell.outcome == "undecided")
            for cell, row in cells
            if cell.speed_up
        ]
        mean = statistics.geometric_mean(up for up, _, _ in ups) if ups else None
        outcomes = Counter(cell.outcome for cell, _ in cells)
        return Summary(
            backend, baseline, mean, max(ups, default=None), min(ups, default=None), outcomes
        )


@dataclass(frozen=True)
class Matrix:
    survey: Survey
    names: Names
    tables: Sequence[Table]

    @cached_property
    def cells(self) -> list[Measured]:
        return [cell for table in self.tables for cell in table.cells]

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(cell.outcome for cell in self.cells)

    @property
    def decided(self) -> int:
        return sum(self.outcomes[each] for each in _DECIDED)

    @property
    def losses(self) -> list[Measured]:
        losses = (cell for cell in self.cells if cell.loses_to_fallback)
        return sorted(losses, key=lambda cell: cell.speed_up or 0)

    @property
    def beats_every_fallback(self) -> bool:
        """Only where every interval rules out such a loss."""
        own = [cell for cell in self.cells if cell.is_fallback]
        return bool(own) and all(cell.outcome in ("faster", "same") for cell in own)

    @property
    def alone(self) -> list[Measured]:
        rows = (row.cells.values() for table in self.tables for row in table.rows)
        return [c for cells in rows if all(c.outcome == "timed" for c in cells) for c in cells]

    @property
    def threads(self) -> list[int]:
        return sorted({cell.threads for cell in self.cells if cell.threads})

    @property
    def marks(self) -> set[str]:
        return {cell.mark for cell in self.cells} - {""}

    @property
    def skips(self) -> Sequence[tuple[str, int]]:
        cases = [*(each.case for each in self.survey.measured), *self.survey.failures]
        return skips_of([case for case in cases if case.verdict is Verdict.SKIPPED])

    @property
    def problems(self) -> list[tuple[str, str, int]]:
        """Each kind once: its first case, the reason, and how many more have it."""
        found: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for cell in self.cells:
            if cell.problem:
                kind = cell.case.backend, _NUMBER.sub("", cell.problem)
                found[kind].append((self.names.of(cell.case), cell.problem))
        for case in self.survey.failures:
            if case.verdict is not Verdict.SKIPPED:
                found[case.label, ""].append((case.label, _last_line(case.detail)))
        return [(*alike[0], len(alike) - 1) for alike in found.values()]

    @staticmethod
    def operators(cells: Iterable[Measured]) -> int:
        return len({_OF_AN_OPERATOR.sub("", cell.case.name) for cell in cells})


def matrix_of(survey: Survey) -> Matrix:
    shown = [each for each in survey.measured if each.outcome != "skipped"]
    names, several = Names(e.case for e in shown), len({e.case.environment for e in shown}) > 1
    cells: dict[Operation, dict[str, Measured]] = defaultdict(dict)
    for each in shown:
        cells[each.case.operation][each.case.backend] = each
    benchmarks: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for (environment, name, _), own in cells.items():
        benchmarks[environment, name].append(_row(next(iter(own.values())).case, own, names))
    tables: dict[Hashable, Table] = {}
    for (environment, name), rows in benchmarks.items():
        columns = tuple((b, cell.baseline, cell.clock) for b, cell in rows[0].cells.items())
        key = environment, name if len(rows) > 1 else columns
        earlier = tables[key].rows if key in tables else ()
        tables[key] = Table(environment * several, [*earlier, *_in_order(rows)])
    return Matrix(survey, names, list(tables.values()))


def _row(case: Case, cells: Mapping[str, Measured], names: Names) -> Row:
    values = {key: names.of_value(case, key) for key in case.params if key != BACKEND_PARAM}
    return Row(_CLOCK.sub("", names.of_benchmark(case)), values, cells)


def _in_order(rows: Sequence[Row]) -> list[Row]:
    """By types and other words as the suite lists them, and within those by number."""
    keys = list(rows[0].values)
    numeric = [key for key in keys if all(_is_numeric(key, row.values[key]) for row in rows)]
    words = {k: [*dict.fromkeys(r.values[k] for r in rows)] for k in keys if k not in numeric}

    def place(row: Row) -> list[object]:
        parts = (_NUMBER.split(row.values[key]) for key in numeric)
        numbers = ([float(p) if at % 2 else p for at, p in enumerate(own)] for own in parts)
        return [*(each.index(row.values[key]) for key, each in words.items()), *numbers]

    return sorted(rows, key=place)


def _is_numeric(key: str, value: str) -> bool:
    return not _TYPE.fullmatch(key) and bool(_NUMBER.search(value))


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
