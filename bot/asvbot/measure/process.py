"""The bot's end of a worker process."""

import contextlib
import fcntl
import json
import math
import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asv_runner

from asvbot.measure.build import logs
from asvbot.measure.build.environments import Build
from asvbot.measure.build.sandbox import confined
from asvbot.measure.worker import layout

_LAUNCH = Path(__file__).with_name("worker") / "launch.py"
_ASV_RUNNER = Path(asv_runner.__file__).parent
# A benchmark's forked child can hold the socket open after the worker has died.
_LIVENESS_CHECK = 0.25
_MOST_OUTPUT, _LONGEST_REPLY = 64 << 20, 256 << 20


@dataclass
class Fault(Exception):
    """A request had no result: the case skipped itself, raised, hung or crashed."""

    detail: str
    skipped: bool = False


class BudgetSpent(Exception):
    pass


class Worker:
    """Stopped whenever it has no request, so that its threads cannot slow the other side."""

    def __init__(
        self, build: Build, suite: Path, scratch: Path, seed: int, own_peak: bool = False
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=build.room(scratch)))
        self.timeout = math.inf
        self.deadline = math.inf
        self.lost = False
        self._sent_at = 0.0
        self._paused_at: float | None = None
        # With no name, so that the measured code cannot put a link in its place.
        self._log = tempfile.TemporaryFile("a+b", buffering=0, dir=scratch)  # noqa: SIM115
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        self._channel, theirs = socket.socketpair()
        places = (build.executable, _LAUNCH, f"{theirs.fileno():04}", suite, _ASV_RUNNER)
        command = [*map(str, places), layout.as_argument(seed), *["--own-peak"] * own_peak]
        environ = {"PYTHONHASHSEED": str(seed), **build.environ}
        # In a session of its own a stopped worker would outlive us, unless it is in the sandbox.
        grouping: dict[str, Any] = {"process_group": 0}
        if build.confined_to is not None:
            readable = build.confined_to
            command = confined(command, environ, self.folder, readable, [build.room(scratch)])
            environ, grouping = {}, {"start_new_session": True}
        with theirs, layout.fixed_for_children():
            self._process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                **grouping,
            )
        self._readable = select.poll()
        self._readable.register(self._channel, select.POLLIN)

    def ask(self, action: str, **arguments: Any) -> Any:
        self.send(action, **arguments)
        return self.receive()

    def send(self, action: str, **arguments: Any) -> None:
        self._sent_at = time.monotonic()
        with contextlib.suppress(OSError):  # `receive` reports the death.
            self._channel.sendall(json.dumps([action, arguments]).encode() + b"\n")
        self._signal(signal.SIGCONT)

    def receive(self) -> Any:
        self._resume()
        reply = json.loads(self._read_line())
        self._stop()
        if "skipped" in reply:
            raise Fault(reply["skipped"][-logs.TAIL_SIZE :], skipped=True)
        if "error" in reply:
            raise Fault(reply["error"][-logs.TAIL_SIZE :].strip())
        return reply["result"]

    def run_for(self, seconds: float) -> bool:
        """Lets it go on with its request. True if it is time to `receive`, or else it stops."""
        self._resume()
        # Not `poll`, which counts in whole milliseconds.
        if select.select([self._channel], [], [], seconds)[0] or self._process.poll() is not None:
            return True
        if time.monotonic() >= min(self.deadline, self._sent_at + self.timeout):
            return True
        self._stop()
        self._paused_at = time.monotonic()
        return False

    def _resume(self) -> None:
        if self._paused_at is not None:
            self._sent_at += time.monotonic() - self._paused_at
            self._paused_at = None
            self._signal(signal.SIGCONT)

    def forget_output(self) -> None:
        if not self.lost:
            self._log.truncate(0)

    def end(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()
        self._channel.close()
        self._log.close()
        self.lost = True

    def _stop(self) -> None:
        self._signal(signal.SIGSTOP)
        if hasattr(os, "waitid"):
            with contextlib.suppress(ChildProcessError):
                os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def _signal(self, number: signal.Signals) -> None:
        if not self.lost:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _read_line(self) -> bytes:
        line = bytearray()
        while not line.endswith(b"\n"):
            now = time.monotonic()
            if os.fstat(self._log.fileno()).st_size > _MOST_OUTPUT:
                self.forget_output()
            if len(line) > _LONGEST_REPLY:
                raise self._lose(f"Its reply is over the limit of {_LONGEST_REPLY >> 20} MiB.")
            if now >= self.deadline:
                raise BudgetSpent
            left = self._sent_at + self.timeout - now
            wait = max(0, min(left, self.deadline - now, _LIVENESS_CHECK))
            if self._readable.poll(wait * 1000):
                chunk = b""
                with contextlib.suppress(ConnectionError):
                    chunk = self._channel.recv(65536)
                if not chunk:
                    raise self._lose(self._cause_of_death())
                line += chunk
            elif self._process.poll() is not None:
                raise self._lose(self._cause_of_death())
            elif left <= 0:
                raise self._lose(f"Timed out after {self.timeout:g} s.")
        return bytes(line)

    def _cause_of_death(self) -> str:
        try:
            status = self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            return "The process stopped answering."
        if status < 0:
            return f"The process died of signal {-status} ({signal.strsignal(-status)})."
        return f"The process exited with status {status}."

    def _lose(self, cause: str) -> Fault:
        output = logs.tail_of(self._log.fileno())
        self.end()
        return Fault(f"{output}\n{cause}".strip())
