"""The command line. Each command imports its own machinery, so that `--help` stays quick."""

import atexit
import gc
import io
import signal
import sys
import traceback
from contextlib import suppress
from types import FrameType
from typing import Annotated, Any

import typer

from asvbot.cli import measuring, posting, running, tracking
from asvbot.errors import AsvbotError, ExitStatus
from asvbot.report.escaping import printable

app = typer.Typer(
    help="Find what a pull request does to asv or pytest benchmarks, and say so there.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(posting.demo, measuring.compare, measuring.merge, posting.publish, posting.pr),
    *(measuring.backends, measuring.calibrate, tracking.bisect, tracking.history),
    *(running.init, running.catalogue, running.doctor, running.serve, running.worker),
):
    app.command()(command)
app.command("list")(measuring.list_cases)
app.command(hidden=True)(running.action)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib import metadata

        typer.echo(f"asvbot {metadata.version('asvbot')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _exit_in_order(number: int, _frame: FrameType | None) -> None:
    """Unwinds, which ends the workers and frees the cached environments."""
    # `timeout` signals twice, and the second must not cut the unwinding short.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: None)
    sys.exit(128 + number)


class _Messages(io.FileIO):
    """Progress that nobody can read any more is no reason to lose a run."""

    def write(self, content: Any) -> int:
        with suppress(OSError):
            return super().write(content)
        return len(content)


def main() -> None:
    if sys.platform == "win32":
        sys.exit("asvbot needs Linux or macOS. On Windows, run it in WSL.")
    if sys.stderr:
        messages = io.BufferedWriter(_Messages(2, "w", closefd=False))
        sys.stderr = io.TextIOWrapper(messages, sys.stderr.encoding, "backslashreplace", None, True)
    atexit.register(gc.freeze)  # Collecting what was imported would take a fifth of a short run.
    signal.signal(signal.SIGTERM, _exit_in_order)
    signal.signal(signal.SIGHUP, _exit_in_order)
    try:
        app(prog_name="asvbot")
    except (AsvbotError, OSError) as error:
        print(f"asvbot: {printable(error)}", file=sys.stderr)
        sys.exit(getattr(error, "status", ExitStatus.NO_RESULT))
    except Exception:
        # Python's own status for this is 1, which here means that something got slower.
        traceback.print_exc()
        sys.exit(ExitStatus.NO_RESULT)
