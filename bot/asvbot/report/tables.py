"""A table for each operator, with its backends side by side."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from asvbot.report.rows import Row


@dataclass(frozen=True, slots=True)
class Line:
    """One row of an operator's table, with a cell for each of the table's backends."""

    label: str
    cells: tuple[Row | None, ...]
    # The worst of its cells that the table is shown for.
    lead: Row | None = None


@dataclass(frozen=True, slots=True)
class Table:
    operator: str
    environment: str
    backends: tuple[str, ...]
    lines: tuple[Line, ...]
    # The cells that it is shown for.
    changed: tuple[Row, ...] = ()


# By operator and environment, by line, and by backend.
Grid = Mapping[tuple[str, str], Mapping[str, Mapping[str, Row]]]


def grid_of(rows: Iterable[Row]) -> Grid:
    grid: dict[tuple[str, str], dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        cells = grid[row.place][row.line]
        if row.is_worse or row.backend not in cells:  # Backends such as 1 and "1" share a cell.
            cells[row.backend] = row
    return grid


def every_table(grid: Grid) -> tuple[Table, ...]:
    return tuple(_table(place, lines) for place, lines in grid.items())


def tables_around(changed: Iterable[Row], grid: Grid, other_lines: int) -> tuple[Table, ...]:
    """One for each operator that has such a row with a backend, in their order."""
    by_place = defaultdict(list)
    for row in (row for row in changed if row.backend):
        by_place[row.place].append(row)
    tables = []
    for place, rows in by_place.items():
        lines = [label for label, cells in grid[place].items() if "" not in cells]
        wanted = {row.line for row in rows}
        wanted.update([label for label in lines if label not in wanted][:other_lines])
        shown = {label: cells for label, cells in grid[place].items() if label in wanted}
        tables.append(_table(place, shown, rows))
    return tuple(tables)


def _table(
    place: tuple[str, str], lines: Mapping[str, Mapping[str, Row]], changed: Sequence[Row] = ()
) -> Table:
    widest = max(lines.values(), key=len)
    others = {backend for cells in lines.values() for backend in cells} - widest.keys()
    backends = (*widest, *sorted(others))
    leads = {row.line: row for row in reversed(changed)}
    body = (
        Line(label, tuple(map(cells.get, backends)), leads.get(label))
        for label, cells in lines.items()
    )
    return Table(*place, backends, tuple(body), tuple(changed))
