"""`asvbot compare` as the child of a job, which reads its progress and its error from a folder."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from asvbot.errors import AsvbotError
from asvbot.host import disk
from asvbot.host.credentials import redacted
from asvbot.host.files import write_whole
from asvbot.install.failures import BuildError
from asvbot.report.escaping import printable

_MOST_LINES = 300


@contextmanager
def supervised(folder: Path | None) -> Iterator[None]:
    if folder:
        threading.Thread(target=_end_with_the_supervisor, daemon=True).start()
    try:
        yield
    except AsvbotError as error:
        if not folder:
            raise
        if isinstance(error, BuildError) and error.log.exists():
            # A runner's files go with it. Marked, so that no line can pass for a command.
            lines = error.log.read_text("utf-8", "replace").splitlines()[-_MOST_LINES:]
            typer.echo("\n".join(f"| {printable(line)}" for line in lines), err=True)
        # The supervisor tells both the user and the pull request.
        write_whole(folder / "error", [redacted(disk.explained(error))])
        raise typer.Exit(error.status) from error


def _end_with_the_supervisor() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
