"""The commands that measure in the current repository."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asvbot.cli import flags
from asvbot.config.options import Options
from asvbot.errors import ExitStatus
from asvbot.model import SIDES, Hardware, Outcome, Report, Size
from asvbot.report.store import require_writable, write_report, write_whole

if TYPE_CHECKING:
    from asvbot.commands.compare import Comparison


def exit_for(report: Report) -> typer.Exit:
    statuses = {Outcome.WORSE: ExitStatus.WORSE, Outcome.UNMEASURED: ExitStatus.NO_RESULT}
    return typer.Exit(statuses.get(report.outcome, ExitStatus.OK))


def compare(
    base: Annotated[
        str | None, typer.Argument(help="By default, the config's first branch.")
    ] = None,
    head: Annotated[str, typer.Argument(help="The commit under test.")] = "HEAD",
    config: flags.Config = None,
    settings: flags.SettingsFile = None,
    bench: flags.Bench = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: flags.JsonFile = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the comment's text.")
    ] = None,
    results_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Where to add asv's result files."),
    ] = None,
    hardware: Annotated[
        Hardware | None, typer.Option(help="Only the backends that run on this.")
    ] = None,
    html: flags.HtmlFile = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="Another column. Repeatable.")
    ] = None,
    explain: flags.Explain = False,
    affected_only: Annotated[
        bool, typer.Option("--affected-only", help="Leave out what the diff does not reach.")
    ] = False,
    uncommitted: Annotated[
        bool, typer.Option("--uncommitted", help="Take the working tree as the head.")
    ] = False,
    base_wheel: flags.Wheel = None,
    head_wheel: flags.Wheel = None,
    sandbox: flags.Sandbox = False,
    rules_from: Annotated[str | None, typer.Option(hidden=True)] = None,
    supervisor: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Measure HEAD against its merge base with BASE.

    Example: asvbot compare main HEAD --bench Convolution --json report.json
    """
    from asvbot.cli.display import results_console
    from asvbot.cli.supervised import supervised
    from asvbot.report.full_page import full_page
    from asvbot.report.markdown import render
    from asvbot.report.terminal import print_report

    require_writable(json, markdown, html)
    wheels = zip(SIDES, (base_wheel, head_wheel), strict=True)
    options = Options(
        *(config, settings, bench or (), backend or (), size, threshold, budget, hardware),
        sandbox=sandbox,
        explain=explain,
        affected_only=affected_only,
        uncommitted=uncommitted,
        also=also or (),
        rules_from=rules_from,
        wheels={side: wheel.resolve() for side, wheel in wheels if wheel},
    )
    with supervised(supervisor):
        comparison = measure(base, head, options, supervisor and supervisor / "progress")
    report = comparison.report
    # First, so that a file that cannot be written does not cost the result.
    print_report(report, results_console())
    if json:
        write_report(report, json)
    if markdown:
        write_whole(markdown, [render(report, comparison.templates.get).text])
    if html:
        write_whole(html, [full_page(report)])
    if not supervisor:
        typer.echo(comparison.save_for_asv(results_dir), err=True)
    raise exit_for(report)


def calibrate(
    commit: Annotated[str, typer.Argument(help="The commit to compare with itself.")] = "HEAD",
    config: flags.Config = None,
    bench: flags.Bench = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: flags.JsonFile = None,
) -> None:
    """Compare a commit with itself, to learn what this machine can detect.

    Example: asvbot calibrate --budget 60
    """
    from asvbot.commands.calibrate import calibration

    require_writable(json)
    options = Options(config, None, bench or (), backend or (), size, threshold, budget)
    report = measure(commit, commit, options).report
    if json:
        write_report(report, json)
    typer.echo(calibration(report).text())


def backends(
    commit: Annotated[str, typer.Argument(help="The commit to measure.")] = "HEAD",
    config: flags.Config = None,
    bench: flags.Bench = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    budget: flags.Budget = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the table.")
    ] = None,
    html: flags.HtmlFile = None,
) -> None:
    """Time every backend of one commit, side by side.

    Example: asvbot backends --bench Convolution --html backends.html
    """
    from asvbot.cli.display import ProgressDisplay, results_console
    from asvbot.commands.backends import survey
    from asvbot.report.terminal import print_matrix

    require_writable(markdown, html)
    options = Options(config, None, bench or (), backend or (), size, budget=budget)
    with ProgressDisplay() as display:
        matrix = survey(commit, options, display)
    for file, template in ((markdown, "backends.md.j2"), (html, "backends.html.j2")):
        if file:
            write_whole(file, [matrix.render(template)])
    print_matrix(matrix, results_console())


def measure(
    base: str | None, head: str, options: Options, progress_file: Path | None = None
) -> "Comparison":
    from asvbot.cli.display import ProgressDisplay
    from asvbot.commands.compare import compare

    with ProgressDisplay(progress_file) as display:
        return compare(base, head, options, display)
