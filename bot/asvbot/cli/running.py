"""The commands that set the bot up, and keep it running."""

import importlib
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

import typer

from asvbot.choices import Framework
from asvbot.cli import flags
from asvbot.errors import AsvbotError, UsageError
from asvbot.report.escaping import printable

Database = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="ASVBOT_DATABASE",
        help="A PostgreSQL URL or a SQLite file. By default, a file in your data folder.",
    ),
]


class Step(StrEnum):
    FIND = "find"
    PLAN = "plan"
    PREPARE = "prepare"
    WARM = "warm"
    PRUNE = "prune"
    MEASURE = "measure"
    PUBLISH = "publish"
    WEEKLY = "weekly"
    ISSUE = "issue"


class Starter(StrEnum):
    PYTEST = "pytest"
    ASV = "asv"


def init(
    action: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME@COMMIT", help="By default, where pip got this asvbot."),
    ] = None,
    config: flags.Config = None,
    suite: Annotated[
        str | None, typer.Option(metavar="URL[#REF]", help="The suite's own repository.")
    ] = None,
    gpu_runner: Annotated[
        str | None,
        typer.Option(
            metavar="LABELS", help="For GPU jobs. By default as it is, or self-hosted,gpu."
        ),
    ] = None,
    starter: Annotated[
        Starter | None, typer.Option(help="For a project with no benchmarks: write a first one.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the workflows.")] = False,
) -> None:
    """Write the GitHub workflows and the settings for this repository.

    Example: asvbot init
    """
    from asvbot.action.setup import NotOnGitHub, lacks_benchmarks, set_up
    from asvbot.action.starter import OFFER, write_starter

    if starter and (config or suite):
        raise UsageError("--starter is for a project with no suite, so it takes no other's name.")
    if not (starter or config or suite) and (reason := lacks_benchmarks()):
        if not (
            sys.stdin.isatty() and typer.confirm("There are no benchmarks. Write a first one?")
        ):
            raise UsageError(f"{OFFER}\n{reason}")
        is_pytests = typer.confirm("As a test of pytest's? Otherwise it is asv's.", default=True)
        starter = Starter.PYTEST if is_pytests else Starter.ASV
    if starter:
        config, said = write_starter(starter)
        typer.echo(said)
    try:
        typer.echo("\n".join(set_up(action, config, suite, gpu_runner, force)))
    except NotOnGitHub as error:
        if not starter:
            raise
        typer.echo(f"\nNo workflow was written; you need them only for pull requests. {error}")
        return
    typer.echo("Commit them to the default branch, then check the set-up with `asvbot doctor`.")


def catalogue(
    framework: Annotated[
        Framework, typer.Argument(case_sensitive=False, help="Whose repository this is.")
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Replace the config and the rows.")
    ] = False,
) -> None:
    """Add the operator suite, and an asv config, to a framework's own repository.

    Example: asvbot catalogue pytorch
    """
    from asvbot.commands.catalogue import set_up

    typer.echo(set_up(framework, force))
    typer.echo("Commit them, then try: asvbot compare --bench Convolution")


def doctor(
    config: flags.Config = None,
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="By default, the remote `origin`.")
    ] = None,
) -> None:
    """Say what would stop a run on a pull request, and what to do about it.

    Example: GITHUB_TOKEN=... asvbot doctor
    """
    from asvbot.action.doctor import examine
    from asvbot.cli.display import ProgressDisplay

    with ProgressDisplay() as display:
        lines = list(examine(config, repo, display))
    typer.echo("\n".join(map(str, lines)))
    if any(line.level == "FIX" for line in lines):
        raise typer.Exit(UsageError.status)


def action(step: Step) -> None:
    """One step of action.yml.

    Example: asvbot action plan
    """
    from asvbot.action import runner

    is_small = step in (Step.FIND, Step.PLAN, Step.PUBLISH, Step.ISSUE, Step.PRUNE)
    steps = importlib.import_module(f"asvbot.action.{'posting' if is_small else 'measuring'}")
    given = "its inputs"

    def show(text: str) -> None:
        """Actions obeys a line that starts with "::", and one that has "##[" anywhere."""
        for line in f"Given {given}. {text}".splitlines():
            typer.echo(f"{step}: {printable(line).replace('##[', '## [')}")

    try:
        given = runner.given()
        show(getattr(steps, step)())
    except AsvbotError as error:
        show(str(error))
        raise typer.Exit(error.status) from error


def serve(
    repo: Annotated[
        list[str], typer.Option(metavar="OWNER/NAME", help="A repository to serve. Repeatable.")
    ],
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    public_url: Annotated[
        str, typer.Option(metavar="URL", help="This server's address, for links in comments.")
    ] = "",
    database: Database = None,
) -> None:
    """Take GitHub's webhooks, queue the jobs, and post their results.

    Example: ASVBOT_WEBHOOK_SECRET=... GITHUB_TOKEN=... asvbot serve --repo OWNER/NAME
    """
    with _service():
        from asvbot.service import server
        from asvbot.service.queues import database_url

        server.serve(repo, host, port, public_url, database_url(database))


def worker(
    backends: Annotated[
        str, typer.Option(metavar="NAMES", help="What this machine runs, with commas between.")
    ] = "cpu",
    name: Annotated[
        str | None, typer.Option(help="Its own among the workers. By default the host's name.")
    ] = None,
    disposable: Annotated[
        bool, typer.Option("--disposable", help="Run forks' code even with no sandbox.")
    ] = False,
    database: Database = None,
) -> None:
    """Take the service's jobs that this machine can run, one at a time.

    Example: asvbot worker --backends mkldnn,fallback,numpy
    """
    names = backends.replace(",", " ").split()
    if not names or name == "server":
        raise UsageError("A worker needs a backend, and a name other than 'server'.")
    with _service():
        from asvbot.github.client import Access
        from asvbot.host.sandbox import require_sandbox
        from asvbot.service.queues import Queues, database_url
        from asvbot.service.worker import Worker, log

        no_sandbox = ""
        try:
            require_sandbox()
        except UsageError as error:
            no_sandbox = str(error)
            log.warning("%s Forks %s.", error, "run unconfined" if disposable else "are refused")
        queues, patience = Queues(database_url(database)), Access.server().patience
        Worker(
            queues, name or socket.gethostname(), names, no_sandbox, disposable, patience
        ).serve()


@contextmanager
def _service() -> Iterator[None]:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("asvbot").setLevel(logging.INFO)
    # Ending in order would record the job in hand as failed. Left as it is, it runs again.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: os._exit(128 + number))
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"The service needs {error.name}. Run: pip install '/path/to/asvbot[service]'"
        ) from error
