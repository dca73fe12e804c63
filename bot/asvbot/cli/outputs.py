"""What a comparison writes. One output that fails costs none of the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import typer

from asvbot.commands.compare import Comparison
from asvbot.errors import AsvbotError
from asvbot.host.cache import cache_dir
from asvbot.host.files import is_replaceable, write_whole
from asvbot.model import Report
from asvbot.report.escaping import one_line
from asvbot.report.full_page import full_page
from asvbot.report.markdown import render
from asvbot.report.store import write_report

_UNFINISHED = "The run was stopped after these verdicts, before causes or further columns."


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    markdown: Path | None = None
    html: Path | None = None

    def keep(self, comparison: Comparison) -> None:
        """So that a run that is stopped later still leaves its result."""
        report = comparison.report
        report = report.model_copy(update={"warnings": (*report.warnings, _UNFINISHED)})
        early = Comparison(report, comparison.project, comparison.templates)
        # A pipe can be written only once.
        files = [file if file and is_replaceable(file) else None for file in vars(self).values()]
        if problems_of(Outputs(*files).writers(report, early.templates)) or not files[0]:
            typer.echo(one_line(_keep_in_cache(early)), err=True)

    def write(self, comparison: Comparison, *further: Callable[[], None]) -> None:
        if problems := problems_of(
            [*self.writers(comparison.report, comparison.templates), *further]
        ):
            raise AsvbotError("\n".join([*problems, _keep_in_cache(comparison)]))

    def writers(self, report: Report, templates: Mapping[str, str]) -> Iterator[Callable[[], None]]:
        if json := self.json:
            yield lambda: write_report(report, json)
        if markdown := self.markdown:
            yield lambda: write_whole(markdown, [render(report, templates.get).text])
        if html := self.html:
            yield lambda: write_whole(html, [full_page(report)])


def problems_of(writers: Iterable[Callable[[], None]]) -> list[str]:
    problems = []
    for write in writers:
        try:
            write()
        except (AsvbotError, OSError) as error:
            problems.append(str(error))
        except (Exception, SystemExit) as error:  # rich exits when its pipe has closed.
            problems.append(f"An output failed: {error!r}")
    return problems


def _keep_in_cache(comparison: Comparison) -> str:
    report = comparison.report
    file = cache_dir() / "reports" / f"{report.base.commit[:12]}-{report.head.commit[:12]}.json"
    problems = problems_of([lambda: write_report(report, file)])
    return problems[0] if problems else f"The report, with its samples, is kept in {file}"
