"""The bot's end of a worker process."""

import fcntl
import json
import math
import os
import select
import signal
import socket
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from asvbot.errors import first_problem
from asvbot.host import logs
from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.worker.requests import Fork, Reap, Request

Reply = TypeVar("Reply")

# How soon a cancelled deadline, or a flood of output, is noticed.
_LONGEST_WAIT = 0.25
_MOST_OUTPUT, _LONGEST_REPLY = 64 << 20, 256 << 20
_SECONDS_TO_FORK = 60
_CREDENTIALS = struct.Struct("3i")


@dataclass(eq=False)
class Fault(Exception):
    """A request had no result: the case skipped itself, raised, hung or crashed."""

    detail: str
    skipped: bool = False
    timed_out: bool = False


class Worker:
    """`start` is given the process's socket and log, and returns how to end it."""

    def __init__(
        self,
        start: Callable[[int, int], Callable[[bool], int | None]],
        deadline: Deadline,
        is_fork: bool = False,
    ) -> None:
        self.is_lost = False
        # Stopped whenever it has no request, so that its threads cannot slow the other side.
        self.pauses = False
        self._deadline, self._group = deadline, 0
        self._one_request = threading.Lock()
        self._asked: tuple[type, float, float] = Request, 0.0, math.inf
        # With no name, so that the measured code cannot put a link in its place.
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        self._channel, theirs = socket.socketpair()
        self._readable = select.poll()
        self._readable.register(self._channel, select.POLLIN)
        self._note_senders(is_fork)
        with theirs:
            self._reap = start(theirs.fileno(), self._log.fileno())

    def ask(self, request: Request[Reply], timeout: float) -> Reply:
        self.send(request, timeout)
        reply: Reply = self.receive()
        return reply

    def send(self, request: Request[Any], timeout: float, descriptors: Sequence[int] = ()) -> None:
        self._asked = type(request), time.monotonic(), timeout
        line = json.dumps([type(request).__name__, vars(request)]).encode() + b"\n"
        with suppress(OSError):  # `receive` reports the death.
            sent = socket.send_fds(self._channel, [line], descriptors) if descriptors else 0
            self._channel.sendall(line[sent:])
        if self.pauses:
            self._signal(signal.SIGCONT)

    def receive(self, deadline: Deadline | None = None) -> Any:
        line = self._read_line(deadline or self._deadline)
        if self.pauses:
            self._signal(signal.SIGSTOP)
        try:
            status, value = json.loads(line)
            if status == "done":
                return _reply_to(self._asked[0]).validate_python(value)
        except ValidationError as error:
            raise self._lose(f"Its reply is not valid: {first_problem(error)}") from error
        except (ValueError, TypeError) as error:
            raise self._lose("It wrote to asvbot's own socket.") from error
        said = logs.last_lines(str(value).strip())
        if status == "skipped":
            raise Fault(said, skipped=True)
        raise Fault(f"{logs.tail_of(self._log.fileno())}\n{said}".strip())

    def fork(self, folder: Path) -> "Worker":
        """A process that has what this one has imported, and a log and process group of its own."""

        def start(*descriptors: int) -> Callable[[bool], int | None]:
            pid = self._ask_parent(Fork(str(folder)), descriptors)
            return lambda spare_its_children: self._ask_parent(Reap(pid, spare_its_children))

        child = Worker(start, self._deadline, is_fork=True)
        child._asked = Fork, time.monotonic(), _SECONDS_TO_FORK
        pid = child.receive(Deadline())
        child._group = child._group or pid
        child._note_senders(False)
        return child

    def kill(self, spare_its_children: bool) -> None:
        """`end` must follow."""
        self._signal(signal.SIGKILL, whole_group=not spare_its_children)

    def end(self, spare_its_children: bool = False) -> int | None:
        """Gives its exit status, if that can be had."""
        if self.is_lost:
            return None
        self.kill(spare_its_children)
        self.is_lost = True
        self._channel.close()
        self._log.close()
        with suppress(Fault):
            return self._reap(spare_its_children)
        return None

    def _ask_parent(self, request: Request[int], descriptors: Sequence[int] = ()) -> int:
        """From any lane, and even past the deadline."""
        with self._one_request:
            self.send(request, _SECONDS_TO_FORK, descriptors)
            return int(self.receive(Deadline()))

    def _note_senders(self, wanted: bool) -> None:
        """In the sandbox a process has another pid than it thinks, and only the kernel knows it."""
        if hasattr(socket, "SO_PASSCRED"):
            self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, wanted)

    def _signal(self, number: signal.Signals, whole_group: bool = True) -> None:
        if self._group > 0 and not self.is_lost:
            with suppress(ProcessLookupError, PermissionError):
                (os.killpg if whole_group else os.kill)(self._group, number)

    def _read_line(self, deadline: Deadline) -> bytes:
        if self.is_lost:
            raise Fault("The process that it was to be forked from has ended.")
        kind, sent_at, timeout = self._asked
        line = bytearray()
        while not line.endswith(b"\n"):
            if os.fstat(self._log.fileno()).st_size > _MOST_OUTPUT:
                self._log.truncate(0)
            if len(line) > _LONGEST_REPLY:
                raise self._lose(f"Its reply is over the limit of {_LONGEST_REPLY >> 20} MiB.")
            if (budget := deadline.seconds_left) <= 0:
                raise OutOfTime
            left = sent_at + timeout - time.monotonic()
            if self._readable.poll(1000 * max(0, min(left, budget, _LONGEST_WAIT))):
                line += self._read_some(is_first=kind is Fork and not self._group)
            elif left <= 0:
                raise self._lose(f"Timed out after {timeout:g} s.", timed_out=True)
        return bytes(line)

    def _read_some(self, is_first: bool) -> bytes:
        chunk = b""
        with suppress(ConnectionError):
            chunk, extras, _, _ = self._channel.recvmsg(65536, socket.CMSG_SPACE(12) * is_first)
            for _, kind, packed in extras:
                if kind == getattr(socket, "SCM_CREDENTIALS", None):
                    self._group = _CREDENTIALS.unpack(packed)[0]
        if not chunk:
            raise self._lose("")
        return chunk

    def _lose(self, cause: str, timed_out: bool = False) -> Fault:
        output = logs.tail_of(self._log.fileno())
        status = self.end()
        if not cause and status is not None and status < 0:
            cause = f"The process died of signal {-status} ({signal.strsignal(-status)})."
        elif not cause:
            cause = "The process exited" + ("." if status is None else f" with status {status}.")
        return Fault(f"{output}\n{cause}".strip(), timed_out=timed_out)


@cache
def _reply_to(request: Any) -> TypeAdapter[Any]:
    return TypeAdapter(get_args(request.__orig_bases__[0])[0])
