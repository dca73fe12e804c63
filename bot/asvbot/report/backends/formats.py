"""The tables for a terminal, a pull request, a browser, a program and a spreadsheet."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from asvbot.report import figures, templating
from asvbot.report.backends.survey import Measured
from asvbot.report.backends.tables import Matrix, Table
from asvbot.report.escaping import one_line
from asvbot.report.pages import page
from asvbot.report.wrapping import columns, wrapped

_PHRASES = "backend_phrases.j2"
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA = ("=", "+", "-", "@")


def text(matrix: Matrix) -> str:
    say, parts = templating.macros(_PHRASES), []
    for table in matrix.tables:
        above, below = (wrapped(each(table, one_line).strip()) for each in (say.above, say.below))
        parts += [above, *_grids(table, say), below]
    parts += (wrapped(each(matrix, one_line).strip()) for each in (say.notes, say.verdict))
    return "\n\n".join(filter(None, parts))


def markdown(matrix: Matrix) -> str:
    return templating.environment().get_template("backends.md.j2").render(matrix=matrix) + "\n"


def as_json(matrix: Matrix) -> str:
    survey = matrix.survey
    facts = {
        "commit": survey.commit,
        "uncommitted": survey.is_uncommitted,
        "machine": survey.machine.model_dump(),
        "versions": survey.versions,
        "cases": [_record(cell) for cell in matrix.cells],
    }
    return json.dumps(facts, indent=1) + "\n"


def as_csv(matrix: Matrix) -> str:
    records = [_record(cell) for cell in matrix.cells]
    keys = dict.fromkeys(key for cell in matrix.cells for key in cell.case.params)
    fields = [name for name in records[0] if name not in ("benchmark", "params", "backend")]
    out = io.StringIO()
    lines: list[list[object]] = [["benchmark", *keys, *fields]]
    for cell, record in zip(matrix.cells, records, strict=True):
        values = (
            matrix.names.of_value(cell.case, k) if k in cell.case.params else "" for k in keys
        )
        lines.append([cell.case.name, *values, *map(record.get, fields)])
    csv.writer(out, lineterminator="\n").writerows(map(_as_text, line) for line in lines)
    return out.getvalue()


def as_page(matrix: Matrix) -> str:
    say = templating.macros(_PHRASES)
    rows = [
        {
            "operator": matrix.names.of_operation(cell.case),
            "backend": cell.case.backend,
            "seconds": cell.case.head,
            "time": say.time(cell),
            "rate": _rate(cell),
            "said": say.in_words(cell),
            "baseline": [cell.baseline, figures.quantity(cell.case.base, "seconds")],
            "ratio": cell.speed_up,
            "verdict": cell.outcome,
            "loses": cell.loses_to_fallback,
        }
        for cell in sorted(matrix.cells, key=lambda cell: not cell.loses_to_fallback)
        if cell.baseline or cell.outcome != "timed"
    ]
    charts = {at: _chart(table) for at, table in enumerate(matrix.tables) if table.sizes}
    return page("backends.html.j2", {"rows": rows, "charts": charts}, matrix=matrix)


def _grids(table: Table, say: Any) -> Iterator[str]:
    """As many as it takes to fit the terminal, each with the rows' names."""
    labels = zip(table.keys or ["case"], *map(table.labels, table.rows), strict=True)
    names = [_padded(column, str.ljust) for column in labels]
    grid = names
    for backend in table.baselines:
        cells = [row.cells.get(backend) for row in table.rows]
        times = _padded([say.time(cell) if cell else "" for cell in cells], str.rjust)
        ups = (say.speed_up(cell) if cell else "" for cell in cells)
        texts = [f"{time}  {up}".rstrip() for time, up in zip(times, ups, strict=True)]
        heading = one_line(say.heading(table, backend, one_line))
        width = max(map(len, [heading, *texts]))
        column = [each.ljust(width) for each in (heading, *texts)]
        if grid is not names and sum(len(each[0]) + 2 for each in grid) + width > columns():
            yield _joined(grid)
            grid = names
        grid = [*grid, column]
    yield _joined(grid)


def _padded(column: Sequence[str], justify: Any) -> list[str]:
    texts = list(map(one_line, column))
    return [justify(each, max(map(len, texts))) for each in texts]


def _joined(grid: Sequence[Sequence[str]]) -> str:
    return "\n".join("  ".join(line).rstrip() for line in zip(*grid, strict=True))


def _chart(table: Table) -> dict[str, object]:
    """A line for each backend, and for each type or other word among the parameters."""
    lines: dict[str, list[dict[str, object]]] = defaultdict(list)
    for row in sorted(table.rows, key=table.size):
        words = [row.values[key] for key in table.keys if key not in table.sizes]
        for backend, cell in row.cells.items():
            if cell.speed_up:
                point = {"size": table.size(row), "ratio": cell.speed_up, "interval": cell.interval}
                label = ", ".join(table.labels(row))
                lines[", ".join([backend, *words])].append({**point, "label": label})
    return {"size": " \N{MULTIPLICATION SIGN} ".join(table.sizes), "lines": [*lines.items()]}


def _rate(cell: Measured) -> str:
    return "" if cell.outcome == "wrong" else figures.rate(cell.case.work, cell.case.head)


def _record(cell: Measured) -> dict[str, object]:
    case, (low, high) = cell.case, cell.interval or (None, None)
    return {
        "benchmark": case.name,
        "params": dict(case.params),
        "backend": case.backend,
        "environment": case.environment,
        "clock": cell.clock,
        "seconds": case.head,
        "rate": _rate(cell),
        "baseline": cell.baseline,
        "speed_up": cell.speed_up,
        "speed_up_low": low,
        "speed_up_high": high,
        "outcome": cell.outcome,
        "problem": cell.problem,
        "ran_as_named": not cell.mark,
        "first_call_seconds": cell.first_call,
        "threads": cell.threads,
        "reference": cell.reference,
        "largest_error": cell.error,
    }


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    line = one_line(value)
    return f"'{line}" if line.startswith(_FORMULA) and not line[1:].isdecimal() else line
