"""The commands that end in a comment."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asvbot.choices import Size
from asvbot.cli import flags
from asvbot.errors import ExitStatus
from asvbot.host.files import require_writable
from asvbot.report.escaping import printable
from asvbot.report.wrapping import wrapped

if TYPE_CHECKING:
    from asvbot.commands.pull_request import Posted
    from asvbot.config.options import Options

_DEMO_BUDGET = 240
_DEMO_CASES = (
    r"^(?!registry|quantized)\w+\.(BatchNorm|Cast|tile|log_softmax|Convolution|LSTM|sum)"
    r"\.time_forward\(.(mkldnn|fallback|numpy)., \([\d, ]+\)(, -?1|, .float16.)?\)"
)


def demo(
    output: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where to save the comment.")
    ] = Path("asvbot-demo"),
    numpy: Annotated[
        bool, typer.Option("--numpy", help="Upgrade NumPy instead: a smaller download.")
    ] = False,
    bench: flags.Bench = None,
) -> None:
    """Measure a real MXNet upgrade, and post it to a local stand-in for GitHub.

    Example: asvbot demo
    """
    from asvbot.config.options import Options
    from asvbot.demo import repository
    from asvbot.demo.run import run_demo

    require_writable(output / "report.json")
    if not numpy and (reason := repository.why_not_mxnet()):
        typer.echo(f"{reason}, so the pull request upgrades NumPy instead.")
        numpy = True
    upgrade = repository.NUMPY if numpy else repository.MXNET
    typer.echo(f"Pull request: {upgrade.title}. The first run also installs both releases.")
    report, page = run_demo(
        upgrade,
        Options(bench=tuple(bench or [_DEMO_CASES]), budget=_DEMO_BUDGET),
        output,
    )
    typer.echo(f"\nThe comment, as posted to the stand-in: {page.resolve().as_uri()}")
    # Finding the regressions is the demo working.
    raise typer.Exit(ExitStatus.OK if any(c.pairs for c in report.cases) else ExitStatus.UNKNOWN)


def publish(
    reports: flags.Reports,
    repo: flags.Repo,
    pr: Annotated[int, typer.Option(metavar="N", min=1, help="The pull request's number.")],
) -> None:
    """Post a result to a pull request: the comment, the check and the label.

    Example: GITHUB_TOKEN=... asvbot publish report.json --repo OWNER/NAME --pr 12
    """
    from asvbot.commands import pull_request
    from asvbot.github.client import Access

    _show(pull_request.publish(Access.from_environment(), repo, pr, *reports))


@flags.runs_a_suite
def pr(
    options: "Options",
    number: Annotated[int, typer.Argument(metavar="N", min=1, help="The pull request's number.")],
    repo: flags.Repo,
    backend: flags.Backend = None,
    size: flags.SuiteSize = Size.QUICK,
    threshold: flags.Threshold = None,
    budget: flags.Budget = None,
    json: flags.JsonFile = None,
    explain: flags.Explain = False,
    sandbox: flags.Sandbox = False,
    verbose: flags.Verbose = False,
) -> None:
    """Measure a pull request and post the result. A fork's code runs in the sandbox.

    Example: GITHUB_TOKEN=... asvbot pr 12 --repo OWNER/NAME
    """
    from asvbot.commands import pull_request
    from asvbot.github.client import Access

    options = replace(
        options,
        backends=backend or (),
        size=size,
        threshold=threshold,
        budget=budget,
        sandbox=sandbox,
        explain=explain,
        verbose=verbose,
        of_last_run="",  # The new clone has no last run, so it needs the ids.
    )
    access = Access.from_environment()
    require_writable(json)
    _, report_file = pull_request.measure(access, repo, number, options, json)
    posted = pull_request.publish(access, repo, number, report_file)
    _show(posted)
    raise typer.Exit(posted.decision.exit_status)


def _show(posted: "Posted") -> None:
    typer.echo(printable(posted.remarks))
    typer.echo(wrapped(posted.headline))
