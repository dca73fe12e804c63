"""A report in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from asvbot.model import SIDES, Report
from asvbot.report import templating
from asvbot.report.escaping import one_line
from asvbot.report.rows import Row
from asvbot.report.view import View, view_of
from asvbot.report.wrapping import columns, wrapped

_STYLES = {"bad": "red", "good": "green", "open": "yellow"}
_OUTCOME_STYLES = {"worse": "bold red", "clear": "bold green"}
_HEADINGS, _WIDTH_OF_THE_REST = ("change", "95% interval", "verdict"), 46
# Past this many, unchanged cases would scroll the others away.
_MOST_UNCHANGED = 30
# The lines below the table count them all.
_MOST_UNDECIDED = 100


def print_report(report: Report, held: bool = False, is_last_run: bool = False) -> None:
    """With `held`, it ends with the counts and no decision."""
    console = Console(highlight=False, soft_wrap=True)
    for part in _parts(view_of(report, None, is_last_run), held):
        console.print(part)


def _parts(view: View, held: bool) -> Iterator[Text]:
    def render(template: str) -> str:
        return templating.environment().get_template(template).render(run=view, held=held)

    rows = [*view.worse, *view.undecided[:_MOST_UNDECIDED], *view.better, *view.noted, *view.other]
    if view.counts["unchanged"] <= _MOST_UNCHANGED:
        cells = (cell for table in view.tables for line in table.lines for cell in line.cells)
        rows += [row for row in cells if row and row.verdict == "unchanged" and not row.findings]
    if rows:
        sides = [one_line(each) for each in view.conditions] or [*SIDES]
        if view.conditions and len("".join(sides)) > columns() - _WIDTH_OF_THE_REST:
            yield Text(wrapped(f"base: {sides[0]}\nhead: {sides[1]}"))
            sides = [*SIDES]
        yield from (Text(), *_table(rows, sides), Text())
    yield Text(wrapped(render("terminal.txt.j2")) + "\n")
    if commands := render("next_steps.txt.j2").strip():  # They are wrapped as a shell wants it.
        yield Text(commands + "\n")
    headline = wrapped(one_line(render("headline.txt.j2")))
    yield Text(headline, "" if held else _OUTCOME_STYLES.get(view.outcome, "bold yellow"))


def _table(rows: Sequence[Row], sides: Sequence[str]) -> Iterator[Text]:
    """Names stand above their figures, unless they all fit beside them."""
    say = templating.macros("case_phrases.j2")
    names, lines = ["case"], [(*sides, *_HEADINGS)]
    for row in rows:
        names.append(one_line(f"{row.name} [{row.environment}]" if row.environment else row.name))
        base, head = (one_line(f"{value} {row.unit}") for value in (row.base, row.head))
        lines.append((base, head + say.mark(row.mark), row.change, row.interval, say.word(row)))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    longest = max(map(len, names))
    is_beside = longest + sum(widths) + 2 * len(widths) <= columns()
    for at, (name, (*cells, verdict)) in enumerate(zip(names, lines, strict=True)):
        figures = "  ".join([*map(str.rjust, cells, widths), verdict])
        text = f"{name:{longest}}  {figures}" if is_beside else f"{name}\n    {figures}"
        line = Text(wrapped(text if at or is_beside else f"    {figures}"), "" if at else "bold")
        if at:
            line.stylize(_STYLES.get(rows[at - 1].tone, ""), -len(verdict))
        yield line
