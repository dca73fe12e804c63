"""Three ways to sample this process's stacks."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Dict, Tuple

from .clocks import Real
from .messages import Call

# Outermost call first.
Stack = Tuple[Call, ...]
Counts = Dict[Stack, float]
# With its moment, by the monotonic clock.
Sample = Tuple[float, Stack]

_PR_SET_PTRACER = 0x59616D61
_SPY_CALL = re.compile(r"(.*?) \((.*?)(?::(\d+))?\)")
_PERF_CALL = re.compile(r"^\s+[0-9a-f]+ (.*?) \((/.*|\[.*)\)$", re.MULTILINE)
_PERF = "perf record -BN --no-bpf-event -e cpu-clock:u -F 3000 -k monotonic --call-graph dwarf,2048"
_TIMER_SECONDS = 0.0002


class Refused(Exception):
    """The sampler cannot be used here."""


def by_thread() -> dict[int, Counts]:
    return defaultdict(lambda: defaultdict(float))


@contextlib.contextmanager
def py_spy(counts: dict[int, Counts], program: str) -> Iterator[None]:
    """The threads that run Python, with their native frames."""
    # At a rate that it cannot keep up, it would sample one moment again and again.
    options = ["--native", "--rate=400", "--threads", "--full-filenames", "--format=raw"]
    options += ["--idle"]  # Its own test for that is out of date by the time it reads the stack.
    with tempfile.NamedTemporaryFile("r", errors="replace") as file:
        with _running([program, "record", *options, f"--output={file.name}"], "Sampling process"):
            yield
        for line in file:
            stack, _, count = line.rpartition(" ")
            thread, *frames = stack.split(";")
            found = filter(None, map(_SPY_CALL.fullmatch, frames))
            calls = tuple((each[1], each[2], int(each[3] or 0)) for each in found)
            number = re.match(r"thread \((\d+)\)", thread)
            counts[int(number[1]) if number else 0][calls] += int(count)


@contextlib.contextmanager
def perf(samples: dict[int, list[Sample]]) -> Iterator[None]:
    """Every running thread, with native frames alone."""
    with tempfile.TemporaryDirectory() as folder:
        data, control = (os.path.join(folder, name) for name in ("data", "control"))
        os.mkfifo(control)
        # It says nothing as it starts, but does when it is told to.
        orders = os.open(control, os.O_RDWR)
        os.write(orders, b"enable\n")
        command = [*_PERF.split(), "--delay=-1", f"--control=fifo:{control}", f"--output={data}"]
        with contextlib.closing(os.fdopen(orders)), _running(command, "Events enabled"):
            yield
        script = [
            "perf",
            "script",
            f"--input={data}",
            "--no-inline",
            "--fields=tid,time,ip,sym,dso",
        ]
        done = subprocess.run(script, capture_output=True, text=True, errors="replace")
    for sample in filter(str.strip, done.stdout.split("\n\n")):
        calls = tuple((name, file, 0) for name, file in reversed(_PERF_CALL.findall(sample)))
        thread, moment = sample.split()[:2]
        samples.setdefault(int(thread), []).append((float(moment.rstrip(":")), calls))


@contextlib.contextmanager
def timer(
    seconds: Counts, helpers: Counts | None, samples: list[Sample], clock: Callable[[], float]
) -> Iterator[None]:
    """Python frames: the main thread's by `clock`, and the others' by their CPU time.

    It needs no permission.
    """
    is_on, main, last = True, threading.get_ident(), clock()
    used = {thread: _cpu_of(thread) for thread in sys._current_frames() if helpers is not None}

    def note(_signal: int, frame: FrameType | None) -> None:
        nonlocal last
        # Native code makes the signal wait, and then it stands for all that time.
        passed = clock() - last
        samples.append((Real.wall(), _stack_of(frame)))
        seconds[samples[-1][1]] += passed
        if helpers is not None:
            for thread, frame in sys._current_frames().items():
                if thread != main:
                    before, used[thread] = used.get(thread, 0.0), _cpu_of(thread)
                    # A new thread may have the number of one that has ended.
                    helpers[_stack_of(frame)] += used[thread] - before * (before <= used[thread])
        last = clock()
        # Only now, so that a deep stack cannot make this interrupt itself.
        signal.setitimer(signal.ITIMER_REAL, _TIMER_SECONDS * is_on)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(_TIMER_SECONDS / 2)  # The handler has to get the GIL.
    before = signal.signal(signal.SIGALRM, note)
    # To look at the others, this thread has to be woken from its wait for them.
    signal.siginterrupt(signal.SIGALRM, helpers is not None)
    signal.setitimer(signal.ITIMER_REAL, _TIMER_SECONDS)
    try:
        yield
    finally:
        is_on = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before or signal.SIG_IGN)
        sys.setswitchinterval(interval)


def _stack_of(frame: FrameType | None) -> Stack:
    # Python looks for signals as a function starts, when the time was still its caller's.
    if frame and frame.f_lineno == frame.f_code.co_firstlineno and frame.f_lasti < 8:
        frame = frame.f_back
    calls = []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        calls.append((name, code.co_filename, frame.f_lineno or 0))
        frame = frame.f_back
    return tuple(reversed(calls))


def _cpu_of(thread: int) -> float:
    try:
        return Real.clock_gettime(time.pthread_getcpuclockid(thread))
    except (AttributeError, OSError):  # Another system, or it has just ended.
        return 0.0


@contextlib.contextmanager
def _running(command: list[str], when_ready: str) -> Iterator[None]:
    # Ubuntu lets a process be traced only by its ancestors, and by those below one that it names.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).prctl(_PR_SET_PTRACER, os.getpid(), 0, 0, 0)
    try:
        process = subprocess.Popen(
            [*command, f"--pid={os.getpid()}"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            preexec_fn=functools.partial(_unpin, os.getppid()),
        )
    except OSError as error:
        raise Refused(error.strerror) from error
    with process:
        said = []
        for line in process.stdout or ():
            if when_ready in line:
                break
            said += [line.strip()] * (len(line.split()) > 2)
        else:
            raise Refused(said[0] if said else "it ended at once")
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def _unpin(parent: int) -> None:
    """On the case's core, a sampler would get its turn mostly where threads hand over."""
    with contextlib.suppress(AttributeError, OSError):
        os.sched_setaffinity(0, os.sched_getaffinity(parent))
