"""A report in the terminal."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from asvbot.model import Report
from asvbot.report import templating
from asvbot.report.escaping import one_line
from asvbot.report.matrix import Matrix
from asvbot.report.rows import Row
from asvbot.report.view import View, view_of

_STYLES = {"slower": "red", "broken": "red", "faster": "green", "fixed": "green", "unchanged": ""}
_OUTCOME_STYLES = {"worse": "bold red", "clear": "bold green"}
# Past this many, unchanged cases would scroll the others away.
_MOST_UNCHANGED = 30
# The lines below the table count them all.
_MOST_UNDECIDED = 100


def print_report(report: Report, console: Console) -> None:
    for part in _parts(view_of(report)):
        console.print(part, soft_wrap=isinstance(part, Text))


def print_matrix(matrix: Matrix, console: Console) -> None:
    say: Any = templating.environment().get_template("backend_phrases.j2").module
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("operator", overflow="fold")
    table.add_column("baseline")
    for backend in matrix.backends:
        table.add_column(Text(one_line(backend)), justify="right")
    for line in matrix.lines:
        cells = (say.figures(cell, one_line) for cell in line.cells)
        table.add_row(*(Text(one_line(text)) for text in (line.label, line.baseline, *cells)))
    console.print(table, Text(say.notes(matrix, one_line)))


def _parts(view: View) -> Iterator[RenderableType]:
    jinja = templating.environment()
    rows = [*view.worse, *view.undecided[:_MOST_UNDECIDED], *view.better, *view.noted, *view.other]
    if view.counts["unchanged"] <= _MOST_UNCHANGED:
        cells = (cell for table in view.tables for line in table.lines for cell in line.cells)
        rows += [row for row in cells if row and row.verdict == "unchanged" and not row.findings]
    if rows:
        yield _table(rows)
    yield Text(jinja.get_template("terminal.txt.j2").render(run=view))
    headline = jinja.get_template("headline.txt.j2").render(run=view)
    yield Text(one_line(headline), _OUTCOME_STYLES.get(view.outcome, "bold yellow"))


def _table(rows: list[Row]) -> Table:
    say: Any = templating.environment().get_template("phrases.j2").module
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("case", overflow="fold")
    for heading in ("base", "head", "change", "95% interval"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("verdict", no_wrap=True)
    for row in rows:
        label = f"{row.label} [{row.environment}]" if row.environment else row.label
        values = [f"{value} {row.unit}" for value in (row.base, row.head)]
        values[1] = values[1].strip() + say.mark(row.mark)
        cells = [Text(one_line(text)) for text in (label, *values, row.change, row.interval)]
        table.add_row(*cells, Text(row.verdict, _STYLES.get(row.verdict, "yellow")))
    return table
