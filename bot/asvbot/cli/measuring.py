"""The commands that measure in the current repository."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asvbot.choices import Hardware, Size
from asvbot.cli import flags
from asvbot.errors import AsvbotError, ExitStatus, UsageError
from asvbot.host.files import require_writable, write_whole

if TYPE_CHECKING:
    from asvbot.commands.compare import Comparison
    from asvbot.config.options import Options
    from asvbot.model import Report


def exit_for(report: "Report") -> typer.Exit:
    from asvbot.judge.decision import decide_run

    return typer.Exit(decide_run(report).exit_status)


@flags.runs_a_suite
def compare(
    options: "Options",
    base: Annotated[
        str | None, typer.Argument(help="By default, the config's first branch.")
    ] = None,
    head: Annotated[str, typer.Argument(help="The commit under test.")] = "HEAD",
    settings: flags.SettingsFile = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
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
        bool | None,
        typer.Option(
            "--affected-only/--every-case",
            help="Time only the cases that the change reaches, which is the default, or all.",
            show_default=False,
        ),
    ] = None,
    uncommitted: flags.Uncommitted = False,
    exact: Annotated[
        bool, typer.Option("--exact", help="Against BASE itself, and not the merge base.")
    ] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only the Ith of N parts. See `asvbot merge`.")
    ] = None,
    since_release: Annotated[
        bool, typer.Option("--since-release", help="Against the latest release, with the causes.")
    ] = False,
    previous: Annotated[
        bool, typer.Option(help="With --uncommitted: also against the last such run's files.")
    ] = True,
    base_python: flags.SidePython = None,
    head_python: flags.SidePython = None,
    base_with: flags.SideWith = None,
    head_with: flags.SideWith = None,
    base_env: flags.SideEnv = None,
    head_env: flags.SideEnv = None,
    base_wheel: flags.Wheel = None,
    head_wheel: flags.Wheel = None,
    sandbox: flags.Sandbox = False,
    verbose: flags.Verbose = False,
    rules_from: Annotated[str | None, typer.Option(hidden=True)] = None,
    supervisor: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Measure HEAD against its merge base with BASE.

    Example: asvbot compare main HEAD --bench Convolution --json report.json
    """
    from asvbot.cli.outputs import Outputs
    from asvbot.cli.supervised import supervised
    from asvbot.config.conditions import Condition, parse_condition
    from asvbot.config.options import parse_shard
    from asvbot.model import SIDES, SideName
    from asvbot.project import last_run
    from asvbot.report.terminal import print_report

    require_writable(json, markdown, html)
    wheels = zip(SIDES, (base_wheel, head_wheel), strict=True)
    conditions: dict[SideName, Condition] = {
        "base": parse_condition("base", base_python, base_with or (), base_env or ()),
        "head": parse_condition("head", head_python, head_with or (), head_env or ()),
    }
    conditions = conditions if any(each != Condition() for each in conditions.values()) else {}
    if conditions and results_dir:
        raise UsageError("asv keeps one result for a commit, so --results-dir takes no condition.")
    if since_release and base:
        raise UsageError(f"--since-release takes no ref: it measures HEAD. Leave out {base!r}.")
    options = replace(
        options,
        settings=settings,
        backends=backend or (),
        size=size,
        threshold=threshold,
        budget=budget,
        hardware=hardware,
        sandbox=sandbox,
        explain=explain,
        affected_only=affected_only,
        uncommitted=uncommitted,
        exact=exact,
        conditions=conditions,
        since_release=since_release,
        previous=previous,
        also=also or (),
        rules_from=rules_from,
        wheels={side: wheel.resolve() for side, wheel in wheels if wheel},
        verbose=verbose,
        shard=None if shard is None else parse_shard(shard),
    )
    outputs = Outputs(json, markdown, html)
    with supervised(supervisor):
        comparison = measure(
            base, head, options, outputs.keep, supervisor and supervisor / "progress"
        )

    def show() -> None:
        # A supervisor knows what else stands on the pull request, and so has the last word.
        print_report(comparison.report, held=bool(supervisor), is_last_run=not supervisor)

    def save_for_asv() -> None:
        if not (supervisor or conditions):
            typer.echo(comparison.save_for_asv(results_dir), err=True)

    def remember() -> None:
        if not supervisor:
            last_run.record(Path.cwd(), comparison.report, options.of_last_run)

    outputs.write(comparison, save_for_asv, remember, show)
    raise exit_for(comparison.report)


@flags.runs_a_suite
def list_cases(
    options: "Options",
    commit: Annotated[str, typer.Argument(help="The commit whose suite is listed.")] = "HEAD",
    settings: flags.SettingsFile = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    uncommitted: flags.Uncommitted = False,
    wheel: flags.Wheel = None,
    sandbox: flags.Sandbox = False,
) -> None:
    """Print the cases that a filter selects, and measure nothing.

    Example: asvbot list --bench Convolution
    """
    from asvbot.cli.display import ProgressDisplay
    from asvbot.commands import listing
    from asvbot.model import SIDES
    from asvbot.report.escaping import ending, printable

    options = replace(options, settings=settings, backends=backend or (), size=size)
    wheels = dict.fromkeys(SIDES, wheel.resolve()) if wheel else {}
    options = replace(options, uncommitted=uncommitted, wheels=wheels, sandbox=sandbox)
    with ProgressDisplay() as display:
        listed = listing.list_cases(commit, options, display)
    for label in listed.labels:
        typer.echo(printable(label))
    if listed.failures:
        reasons = (f"{case.label}: {ending(case.detail)}" for case in listed.failures)
        raise AsvbotError("\n".join(["The list is not complete.", *reasons]))


def merge(
    reports: flags.Reports,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
    html: flags.HtmlFile = None,
) -> None:
    """Join the reports of a run's shards or machines into one verdict.

    Example: asvbot merge shard-1.json shard-2.json --json report.json
    """
    from asvbot.cli.outputs import Outputs, problems_of
    from asvbot.report.merging import merged
    from asvbot.report.store import read_report
    from asvbot.report.terminal import print_report

    require_writable(json, markdown, html)
    report = merged([read_report(file) for file in reports])
    writers = Outputs(json, markdown, html).writers(report, {})
    if problems := problems_of([*writers, lambda: print_report(report)]):
        raise AsvbotError("\n".join(problems))
    raise exit_for(report)


@flags.runs_a_suite
def calibrate(
    options: "Options",
    commit: Annotated[str, typer.Argument(help="The commit to compare with itself.")] = "HEAD",
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: flags.JsonFile = None,
    verbose: flags.Verbose = False,
) -> None:
    """Compare a commit with itself, to learn what this machine can detect.

    Example: asvbot calibrate --budget 60
    """
    from asvbot.cli.outputs import Outputs
    from asvbot.commands.calibrate import calibration
    from asvbot.report.wrapping import wrapped

    require_writable(json)
    options = replace(
        options,
        backends=backend or (),
        size=size,
        threshold=threshold,
        budget=budget,
        verbose=verbose,
        affected_only=False,
    )
    comparison = measure(commit, commit, options)
    Outputs(json).write(
        comparison, lambda: typer.echo(wrapped(calibration(comparison.report).text()))
    )


@flags.runs_a_suite
def backends(
    options: "Options",
    commit: Annotated[str, typer.Argument(help="The commit to measure.")] = "HEAD",
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The backend to beat. By default, each one's fallback."),
    ] = None,
    settings: flags.SettingsFile = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    budget: flags.Budget = None,
    uncommitted: flags.Uncommitted = False,
    markdown: Annotated[Path | None, flags.output("Write the table, for a pull request.")] = None,
    json: Annotated[Path | None, flags.output("Write each case's figures.")] = None,
    csv: Annotated[Path | None, flags.output("Write them for a spreadsheet.")] = None,
    html: flags.HtmlFile = None,
    verbose: flags.Verbose = False,
) -> None:
    """Time every backend of one commit, side by side.

    Example: asvbot backends --bench RMSNorm --baseline eager --markdown table.md
    """
    from asvbot.cli.display import ProgressDisplay
    from asvbot.cli.outputs import problems_of
    from asvbot.commands.backends import survey
    from asvbot.report.backends import formats
    from asvbot.report.backends.tables import matrix_of

    require_writable(markdown, json, csv, html)
    options = replace(options, backends=backend or (), size=size, budget=budget)
    options = replace(options, settings=settings, uncommitted=uncommitted)
    with ProgressDisplay(verbose=verbose) as display:
        matrix = matrix_of(survey(commit, baseline, options, display))

    def write(file: Path, form: Callable[..., str]) -> None:
        write_whole(file, [form(matrix)])

    forms = formats.markdown, formats.as_json, formats.as_csv, formats.as_page
    files = zip((markdown, json, csv, html), forms, strict=True)
    writers = [partial(write, file, form) for file, form in files if file]
    if problems := problems_of([*writers, lambda: typer.echo(formats.text(matrix))]):
        raise AsvbotError("\n".join(problems))
    raise typer.Exit(ExitStatus.OK if matrix.decided else ExitStatus.UNKNOWN)


def measure(
    base: str | None,
    head: str,
    options: "Options",
    keep: Callable[["Comparison"], None] = lambda comparison: None,
    progress_file: Path | None = None,
) -> "Comparison":
    from asvbot.cli.display import ProgressDisplay
    from asvbot.commands.compare import compare

    with ProgressDisplay(progress_file, options.verbose) as display:
        return compare(base, head, options, display, keep)
