"""The bot's end of a worker process."""

import contextlib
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

from asvbot.measure import logs
from asvbot.measure.environments import Build

_LAUNCH = Path(__file__).with_name("worker") / "launch.py"
_ASV_RUNNER = Path(asv_runner.__file__).parent
# A benchmark's forked child can hold the socket open after the worker has died.
_LIVENESS_CHECK = 0.25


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
        self, build: Build, suite: Path, scratch: Path, hash_seed: int, own_peak: bool = False
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=build.room(scratch)))
        self.timeout = math.inf
        self.deadline = math.inf
        self.lost = False
        self._sent_at = 0.0
        self._log = self.folder / "output.log"
        self._channel, theirs = socket.socketpair()
        arguments: list[str | Path] = [
            str(theirs.fileno()),
            suite,
            _ASV_RUNNER,
            *(["--own-peak"] * own_peak),
        ]
        with theirs, self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [build.executable, _LAUNCH, *arguments],
                cwd=self.folder,
                env={"PYTHONHASHSEED": str(hash_seed), **build.environ},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                process_group=0,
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
        reply = json.loads(self._read_line())
        self._signal(signal.SIGSTOP)
        if hasattr(os, "waitid"):
            with contextlib.suppress(ChildProcessError):
                os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if "skipped" in reply:
            raise Fault(reply["skipped"][-logs.TAIL_SIZE :], skipped=True)
        if "error" in reply:
            raise Fault(reply["error"][-logs.TAIL_SIZE :].strip())
        return reply["result"]

    def forget_output(self) -> None:
        os.truncate(self._log, 0)

    def end(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()
        self._channel.close()
        self.lost = True

    def _signal(self, number: signal.Signals) -> None:
        if not self.lost:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _read_line(self) -> bytes:
        line = bytearray()
        while not line.endswith(b"\n"):
            now = time.monotonic()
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
        self.end()
        return Fault(f"{logs.tail(self._log)}\n{cause}".strip())
