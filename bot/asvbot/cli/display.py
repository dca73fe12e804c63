"""What a run shows in the terminal."""

import time
from datetime import timedelta
from pathlib import Path
from traceback import format_exception
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from asvbot.cli.log import Log
from asvbot.errors import UsageError
from asvbot.host.credentials import redacted
from asvbot.host.files import write_whole
from asvbot.install.failures import BuildError
from asvbot.measure.schedule.progress import Progress
from asvbot.report.escaping import one_line


class ProgressDisplay:
    """Draws only when told to, between cases: a timer's redraw would land in the samples."""

    def __init__(self, file: Path | None = None, verbose: bool = False) -> None:
        """`file` gets the seconds left, for a supervisor."""
        self._file, self._verbose, self._log = file, verbose, Log()
        self._console = Console(stderr=True, highlight=False, markup=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._interval = 0.25 if self._console.is_terminal else 10.0
        self._drawn_at = time.monotonic() - self._interval + min(2.0, self._interval)

    def __enter__(self) -> "ProgressDisplay":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._live.stop()
        if error:
            self._log.write("".join(format_exception(error)))
        # A failed build names its own log.
        if self._log.path.exists() and not isinstance(error, UsageError | BuildError):
            self._console.print(one_line(f"Log: {self._log.path}"), style="dim", soft_wrap=True)

    def stage(self, description: str) -> None:
        self._log.write(description)
        self._console.print(one_line(redacted(description)), style="dim")

    def warn(self, message: str) -> None:
        self._log.write(message)
        self._console.print(one_line(message), style="yellow")

    def note(self, detail: str) -> None:
        entry = self._log.write(detail)
        if self._verbose:
            self._console.print(entry, soft_wrap=True)

    def progress(self, progress: Progress) -> None:
        if time.monotonic() - self._drawn_at < self._interval:
            return
        self._drawn_at = time.monotonic()
        if self._file:
            write_whole(self._file, [str(progress.seconds_left)])
        left = timedelta(seconds=round(progress.seconds_left))
        cases = f"{progress.open_cases} case{'s' * (progress.open_cases != 1)}"
        stage = f"Round {progress.round}: {cases} open" if progress.round else f"{cases} to run"
        words = f"{stage}, about {left} left"
        if self._console.is_terminal:
            line = Table.grid(padding=(0, 1))
            line.add_row(ProgressBar(total=1, completed=progress.fraction, width=24), words)
            self._live.update(line, refresh=True)
        else:
            self._console.print(words)
