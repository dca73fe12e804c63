"""The bot's end of the process in which asv builds one commit."""

import errno
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from asvbot.errors import AsvbotError, UsageError
from asvbot.host import disk, logs, seals, sharing
from asvbot.host.sandbox import confined, unconfined
from asvbot.install import patching
from asvbot.install.failures import BuildError, explained
from asvbot.install.orders import Built, Failure, Order, Result
from asvbot.model import Side
from asvbot.project.commits import Project

_NEWS_EVERY = 15


class Builder:
    """In a sandbox it can write only to `slot/asv` and into `result.json`, which it cannot move."""

    def __init__(
        self,
        project: Project,
        side: Side,
        slot: Path,
        environ: Mapping[str, str],
        order: Order,
        wheel: Path | None,
        sandbox: bool,
    ) -> None:
        self._project, self._side, self._commit = project, side, project.commits[side]
        self._log, self._result = slot / "build.log", slot / "result.json"
        self._stamp, self._folder = slot / "built-from", slot / "asv"
        self._process: subprocess.Popen[bytes] | None = None
        config, folder = project.config, self._folder
        # ccache would otherwise tell two slots' copies of a file apart by their paths.
        environ = {"CCACHE_BASEDIR": str(folder), "CCACHE_NOHASHDIR": "1", **environ}
        if sandbox:
            environ = {**environ, "HOME": str(folder), "TMPDIR": "/tmp"}
            environ = {
                name: value for name, value in environ.items() if not name.startswith("XDG_")
            }
        inputs = repr((config.path.read_bytes(), sorted(environ.items()), order, sys.executable))
        inputs += repr(list(Built.model_fields))  # Another release's result may lack some.
        self._environ = environ
        self._inputs = hashlib.sha256(inputs.encode()).hexdigest()
        held = "" if config.plugins else self._held_commit()
        # An `existing` environment is the same for every commit.
        self._is_reused = held == self._commit or bool(held and order.installs_nothing)
        if self._is_reused:
            return
        self._stamp.unlink(missing_ok=True)
        seals.break_seal(folder)
        may_patch = side == "head" and project.is_uncommitted and not (sandbox or wheel)
        if held and may_patch and self._patch(held):
            return
        self._result.write_text("")
        folder.mkdir(exist_ok=True)
        sharing.unshare(folder)
        places = (config.path, project.repository.path, self._commit, folder, wheel or "")
        command = [sys.executable, "-Pm", "asvbot.install.asv_process", *map(str, places)]
        command += [order.model_dump_json(), str(self._result)]
        launch = unconfined(command, environ)
        if sandbox:
            readable = [*project.folders, *filter(None, [wheel])]
            writable = [folder, self._result]
            launch = confined(command, environ, config.folder, readable, writable, network=True)
        # With no name, since it may hold a credential. The log is a copy without any.
        self._output = tempfile.TemporaryFile(dir=slot)  # noqa: SIM115
        with launch as how:
            self._process = subprocess.Popen(
                **how,
                cwd=config.folder,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,
            )

    def end(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)  # On this one, asv ends its own children.
            self._process.wait()
            self._output.close()

    def result(self, tell: Callable[[str], None]) -> Result:
        """Waits, with news now and then."""
        while self._process and self._process.returncode is None:
            try:
                self._process.wait(_NEWS_EVERY)
            except subprocess.TimeoutExpired:
                latest = logs.tail_of(self._output.fileno()).rpartition(os.linesep)[2]
                tell(f"Still building {self._name}: {latest}")
        # In the sandbox, the installers' downloads. No other build may use them.
        shutil.rmtree(self._folder / ".cache", ignore_errors=True)
        if self._process:
            logs.save(self._output, self._log)
            if self._process.returncode:
                raise self.error(Failure(output=logs.tail_of(self._output.fileno())))
        result = self._read()
        failures = [built.failure.output for built in result.builds if built.failure]
        if failures and (disk.is_full(self._folder) or any(map(disk.says_full, failures))):
            raise AsvbotError(f"The build of {self._name} failed. {os.strerror(errno.ENOSPC)}.")
        if not self._is_reused:
            seals.seal(self._folder)
        if result.config_error:
            raise UsageError(f"{self._project.config.path}: {result.config_error}")
        if not result.builds:
            reason = " ".join(result.unavailable) or "`exclude` leaves none of the matrix."
            raise AsvbotError(f"There is no environment to run in. {reason}")
        if not (result.unavailable or failures):
            self._stamp.write_text(f"{self._inputs} {self._commit}")
        return result

    def error(
        self, failure: Failure, environment: str = "", base_builds: bool = False
    ) -> BuildError:
        """The log is copied, since the next build overwrites it or its slot is discarded."""
        copy = logs.new_log(f"-build-{self._side}")
        with suppress(OSError):
            shutil.copyfile(self._log, copy)
        subject = f"{self._name} in {environment}" if environment else self._name
        return explained(failure, subject, copy, base_builds)

    @property
    def _name(self) -> str:
        return f"{self._side} ({self._commit[:8]})"

    def _held_commit(self) -> str:
        """If it was built from the same inputs."""
        with suppress(OSError, ValueError):  # Either file may be missing or damaged.
            inputs, commit = self._stamp.read_text().split(" ")
            if inputs == self._inputs and self._read().builds:
                return commit
        return ""

    def _read(self) -> Result:
        result = Result.model_validate(json.loads(self._result.read_bytes()))
        builds = tuple(built.given(self._environ) for built in result.builds)
        return result.model_copy(update={"builds": builds})

    def _patch(self, held: str) -> bool:
        result = json.loads(self._result.read_bytes())
        places = {Path(built["site_packages"]) for built in result["builds"]}
        edits = [patching.edits_to(place, self._project, held) for place in places]
        if None in edits:
            return False
        # Or asv would later take the environment for one that still holds the former commit.
        for status in self._folder.glob("*/asv-install-status.json"):
            status.unlink()
        for each in filter(None, edits):
            patching.apply(each)
        for built in result["builds"]:
            built["environ"]["ASV_COMMIT"] = self._commit
        self._result.write_text(json.dumps(result), encoding="utf-8")
        return True
