"""The command line. Each command imports its own machinery, so that `--help` stays quick."""

import atexit
import gc
import io
import sys
import traceback
from contextlib import suppress
from typing import Annotated, Any

import typer

from asvbot import interruption
from asvbot.cli import measuring, posting, running, tracking
from asvbot.errors import AsvbotError, ExitStatus
from asvbot.host import disk
from asvbot.host.credentials import redacted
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
    interruption.listen()
    try:
        app(prog_name="asvbot")
    except (AsvbotError, OSError) as error:
        print(f"asvbot: {printable(redacted(disk.explained(error)))}", file=sys.stderr)
        sys.exit(getattr(error, "status", ExitStatus.UNKNOWN))
    except Exception:
        # Python's own status for this is 1, which here means that something got slower.
        sys.stderr.write(redacted(traceback.format_exc()))
        sys.exit(ExitStatus.UNKNOWN)
    finally:
        if number := interruption.received():
            sys.exit(128 + number)
