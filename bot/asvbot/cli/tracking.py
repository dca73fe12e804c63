"""The commands that look along a branch."""

import json as jsonlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asvbot import interruption
from asvbot.choices import Size
from asvbot.cli import flags
from asvbot.cli.measuring import measure
from asvbot.errors import ExitStatus, UsageError
from asvbot.host.files import require_writable, write_whole

if TYPE_CHECKING:
    from asvbot.config.options import Options


@flags.runs_a_suite
def bisect(
    options: "Options",
    base: Annotated[str, typer.Argument(help="A commit from before the slowdown.")],
    head: Annotated[str, typer.Argument(help="A commit that has it.")] = "HEAD",
    settings: flags.SettingsFile = None,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the culprit.")
    ] = None,
    verbose: flags.Verbose = False,
) -> None:
    """Find the commit, and the function, that slowed a benchmark.

    Example: asvbot bisect v1.2 main --bench Convolution --json culprit.json
    """
    from asvbot.cli.outputs import Outputs
    from asvbot.judge.decision import State, decide_run
    from asvbot.report.terminal import print_report

    require_writable(json)
    options = replace(
        options,
        settings=settings,
        backends=backend or (),
        size=size,
        threshold=threshold,
        budget=budget,
        explain=True,
        verbose=verbose,
    )
    report = measure(base, head, options, Outputs().keep).report
    print_report(report)
    found = [(c, c.cause, c.cause.culprit) for c in report.cases if c.cause and c.cause.culprit]
    found.sort(key=lambda each: -each[0].magnitude)
    worst = found[0][2] if found else None
    summary = {
        "culprit": worst.bad if worst and worst.commits == 1 else None,
        "range": [worst.good, worst.bad] if worst else None,
        "cases": [
            {"case": case.label, "ratio": case.ratio, **culprit.model_dump()}
            | cause.model_dump(include={"other_culprits", "hotspots"})
            for case, cause, culprit in found
        ],
    }
    if json:
        write_whole(json, [jsonlib.dumps(summary, indent=2), "\n"])
    if not found:
        why = "No case is confirmed slower, so there is nothing to bisect."
        typer.echo("It was stopped before bisecting." if interruption.received() else why, err=True)
    is_settled = found or decide_run(report).state is State.PASS
    raise typer.Exit(ExitStatus.OK if is_settled else ExitStatus.UNKNOWN)


@flags.runs_a_suite
def history(
    options: "Options",
    branch: Annotated[
        str | None, typer.Argument(help="By default, the config's first branch.")
    ] = None,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    record: Annotated[
        bool, typer.Option("--record", help="First measure the branch's latest commit.")
    ] = False,
    results_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="By default, the config's."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write a static site.")
    ] = None,
    open_issues: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="Open an issue for each new regression."),
    ] = None,
) -> None:
    """Find steps and slow drift along the base branch, in asv's result files.

    Example: asvbot history --record --html site
    """
    from asvbot.cli.display import ProgressDisplay
    from asvbot.commands import history as timeline
    from asvbot.github.client import Access
    from asvbot.report.wrapping import wrapped

    require_writable(html and html / "index.html")
    if results_dir and not (record or results_dir.is_dir()):
        raise UsageError(f"{results_dir} is not a folder.")
    access = Access.from_environment() if open_issues else None
    options = replace(options, threshold=threshold, budget=budget, of_last_run="")
    found = timeline.history(branch, options, results_dir, record, ProgressDisplay())
    typer.echo(wrapped(found.text()))
    if html:
        write_whole(html / "index.html", [found.page()])
    for address in (
        timeline.open_issues(found, access, open_issues) if access and open_issues else ()
    ):
        typer.echo(f"Opened {address}")
