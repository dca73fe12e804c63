"""The bot's end of the process in which asv builds one commit."""

import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.build import logs, sharing
from asvbot.measure.build.project import Project
from asvbot.measure.build.sandbox import confined
from asvbot.model import Environment, Frozen, Side, Text

_NEWS_EVERY = 15


class Built(Frozen):
    """One entry of the matrix, as `asv_build` reports it."""

    entry: Environment
    error: Text = ""
    executable: str = ""
    # Not `str`, which would refuse a byte that is not UTF-8.
    environ: Mapping[Any, Any] = {}
    packages: Mapping[Text, Text] = {}
    installed: bool = False
    is_editable: bool = False


class Result(Frozen):
    config_error: Text = ""
    builds: tuple[Built, ...] = ()
    # Why asv passed over other entries.
    unavailable: tuple[Text, ...] = ()


class Builder:
    """In a sandbox it can write only to `slot/asv` and into `result.json`, which it cannot move."""

    def __init__(
        self,
        project: Project,
        side: Side,
        slot: Path,
        environ: Mapping[str, str],
        wheel: Path | None,
        sandbox: bool,
    ) -> None:
        self._project, self._side = project, side
        self._log, self._result = slot / "build.log", slot / "result.json"
        self._process: subprocess.Popen[bytes] | None = None
        config, folder = project.config, slot / "asv"
        # ccache would otherwise tell two slots' copies of a file apart by their paths.
        environ = {"CCACHE_BASEDIR": str(folder), "CCACHE_NOHASHDIR": "1", **environ}
        if sandbox:
            environ = {**environ, "HOME": str(folder), "TMPDIR": "/tmp"}
            environ = {
                name: value for name, value in environ.items() if not name.startswith("XDG_")
            }
        # An `existing` environment is the same for every commit.
        commit = "" if config.environment_type.startswith("existing") else project.commits[side]
        inputs = repr((config.path.read_bytes(), sorted(environ.items()), commit, sys.executable))
        inputs += repr(list(Built.model_fields))  # An older release's result lacks some.
        self._stamp = slot / "built-from", hashlib.sha256(inputs.encode()).hexdigest()
        with suppress(FileNotFoundError):
            if self._stamp[0].read_text() == self._stamp[1] and not config.plugins:
                return
        self._stamp[0].unlink(missing_ok=True)
        self._result.write_text("")
        folder.mkdir(exist_ok=True)
        sharing.unshare(folder)
        places = (config.path, project.repository.path, project.commits[side], folder, wheel or "")
        command = [sys.executable, "-Pm", "asvbot.measure.build.asv_build", *map(str, places)]
        command.append(str(self._result))
        if sandbox:
            readable = [*project.folders, *filter(None, [wheel])]
            writable = [folder, self._result]
            command = confined(command, environ, config.folder, readable, writable, network=True)
        with self._log.open("w+b") as log:
            self._process = subprocess.Popen(
                command,
                cwd=config.folder,
                env={} if sandbox else environ,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def end(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)  # On this one, asv ends its own children.
            self._process.wait()

    def result(self, tell: Callable[[str], None]) -> Result:
        """Waits, with news now and then."""
        name = f"{self._side} ({self._project.commits[self._side][:8]})"
        while self._process and self._process.returncode is None:
            try:
                self._process.wait(_NEWS_EVERY)
            except subprocess.TimeoutExpired:
                tell(f"Still building {name}: {logs.tail(self._log).rpartition(os.linesep)[2]}")
        failure = f"The build of {name} failed. Its log, {self._log}, ends:\n\n"
        if self._process and self._process.returncode:
            raise AsvbotError(failure + logs.tail(self._log))
        result = Result.model_validate(json.loads(self._result.read_bytes()))
        if result.config_error:
            raise UsageError(f"{self._project.config.path}: {result.config_error}")
        if not result.builds:
            raise AsvbotError(
                "asv has no environment to run in: the matrix excludes them all, "
                f"or their Python is not installed.\n{logs.tail(self._log)}".strip()
            )
        if not (result.unavailable or any(built.error for built in result.builds)):
            self._stamp[0].write_text(self._stamp[1])
        builds = (
            built.model_copy(update={"error": built.error and failure + built.error})
            for built in result.builds
        )
        return result.model_copy(update={"builds": tuple(builds)})
