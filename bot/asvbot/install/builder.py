"""The bot's end of the process that installs one side."""

import errno
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from asvbot.config.asv_config import AsvConfig
from asvbot.config.pyproject import package_name
from asvbot.errors import AsvbotError, UsageError
from asvbot.host import disk, logs, seals, sharing
from asvbot.host.sandbox import confined, unconfined
from asvbot.install import patching
from asvbot.install.failures import BuildError, explained
from asvbot.install.requests import Built, Failure, InstallRequest, Recipe, Result
from asvbot.install.side import Side
from asvbot.model import SideName
from asvbot.project.commits import Project

_NEWS_EVERY = 15


class Builder:
    """In a sandbox it can write only to `slot/asv` and into `result.json`, which it cannot move."""

    def __init__(
        self,
        project: Project,
        name: SideName,
        side: Side,
        slot: Path,
        recipe: Recipe,
        preferred: Mapping[str, Mapping[str, str]],
    ) -> None:
        self._project, self._side, self._commit = project, name, side.commit
        self._is_asvs, environ, wheel, sandbox = (
            not recipe.needs,
            side.environ,
            side.wheel,
            side.sandbox,
        )
        self._log, self._result = slot / "build.log", slot / "result.json"
        self._stamp, self._folder = slot / "built-from", slot / "asv"
        self._process: subprocess.Popen[bytes] | None = None
        config, folder = project.config, self._folder
        # ccache would otherwise tell two slots' copies of a file apart by their paths.
        environ = {"CCACHE_BASEDIR": str(folder), "CCACHE_NOHASHDIR": "1", **environ}
        # Where a function lies within a cache line moves its time, and any edit moves the others.
        # CFLAGS would take the place of Python's own.
        environ["CPPFLAGS"] = f"-falign-functions=64 {environ.get('CPPFLAGS', '')}".strip()
        if sandbox:
            environ = {**environ, "HOME": str(folder), "TMPDIR": "/tmp"}
            environ = {
                name: value for name, value in environ.items() if not name.startswith("XDG_")
            }
        inputs = repr((config.path.read_bytes(), sorted(environ.items()), recipe, sys.executable))
        inputs += repr(list(Built.model_fields))  # Another release's result may lack some.
        self._environ = environ
        self._inputs = hashlib.sha256(inputs.encode()).hexdigest()
        has_plugins = isinstance(config, AsvConfig) and config.plugins
        held = "" if has_plugins or preferred else self._held_commit()
        # An `existing` environment is the same for every commit.
        self._is_reused = held == self._commit or bool(held and recipe.installs_nothing)
        if self._is_reused:
            return
        self._stamp.unlink(missing_ok=True)
        seals.break_seal(folder)
        may_patch = name == "head" and project.is_uncommitted and not (sandbox or wheel)
        if held and may_patch and self._patch(held):
            return
        self._result.write_text("")
        folder.mkdir(exist_ok=True)
        # uv replaces an installed file, and never writes into it.
        sharing.unshare(folder, () if sandbox or self._is_asvs else ["*/env/lib"])
        request = InstallRequest(
            recipe=recipe,
            config=config.path,
            project=package_name(config.project),
            subdir=config.repo_subdir or "",
            repository=project.repository.path,
            commit=self._commit,
            checkout=None if recipe.installs_nothing else project.checkout(name, for_build=True),
            wheel=wheel,
            folder=folder,
            preferred=preferred,
        )
        request.write(request_file := slot / "request.json")
        command = [
            sys.executable,
            "-Pm",
            "asvbot.install.process",
            str(request_file),
            str(self._result),
        ]
        launch = unconfined(command, environ)
        if sandbox:
            readable = [*project.folders, request_file, *filter(None, [wheel, request.checkout])]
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
        return explained(failure, subject, copy, base_builds, self._is_asvs)

    @property
    def _name(self) -> str:
        return f"{self._side} ({self._commit[:8]})"

    def _held_commit(self) -> str:
        """If it was built from the same inputs."""
        with suppress(OSError, ValueError):  # Either file may be missing or damaged.
            inputs, commit = self._stamp.read_text().split(" ")
            builds, made = self._read().builds, self._result.stat().st_mtime
            # The user may have installed something in an `existing` environment since.
            theirs = (os.stat(each.site_packages).st_mtime for each in builds if not each.installed)
            if inputs == self._inputs and builds and all(changed < made for changed in theirs):
                return commit
        return ""

    def _read(self) -> Result:
        result = Result.read(self._result)
        builds = tuple(built.given(self._environ) for built in result.builds)
        return result.model_copy(update={"builds": builds})

    def _patch(self, held: str) -> bool:
        result = Result.read(self._result)
        edits = [patching.edits_to(built, self._project, held) for built in result.builds]
        if None in edits:
            return False
        # Or asv would later take the environment for one that still holds the former commit.
        for status in self._folder.glob("*/asv-install-status.json"):
            status.unlink()
        both = zip(result.builds, edits, strict=True)
        builds = tuple(patching.patched(built, each or {}, self._commit) for built, each in both)
        result.model_copy(update={"builds": builds}).write(self._result)
        return True
