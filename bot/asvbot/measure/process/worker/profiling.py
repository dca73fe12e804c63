"""Where the time of a case's calls goes, in every thread.

py-spy's stacks are true, but it gets few. A timer in the process is far more precise, but sees no
native frame, and gives the last steps of a function to its caller. So both are kept: py-spy's own,
and the timer's, with native frames put in from perf where that is allowed, or else from py-spy.
"""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from . import samplers, threads
from .clocks import Real
from .messages import Placement, Shares, Stacks
from .samplers import Counts, Sample, Stack
from .source import OpenCase

# Where a thread waits, or has just handed over to another.
_WAITS = re.compile(
    r"PyThread_(acquire|release)|_queue_|(__)?(pthread_(cond|join)|sem_|futex)"
    r"|\w*(sleep|poll|select|_wait)$|(syscall|read|recv|accept4?|wait4|waitpid)$"
)
_POOLS = re.compile(r"/(threading|queue|concurrent/futures/\w+|multiprocessing/pool)\.py$")
_INTERPRETER = "_PyEval_EvalFrameDefault"
_UNSEEN: Counts = {(("<other threads>", "", 0),): 1.0}
_LEAST_UNSEEN = 0.05
_SPY_TURNS = 10


class Profiler:
    """Divides the main thread's time; or if `threaded`, the CPU time of all threads."""

    def __init__(
        self, case: OpenCase, calls: int, threaded: bool, by_cpu: bool, perf: bool
    ) -> None:
        self._case, self._calls, self._threaded = case, calls, threaded
        # The CPU's clock leaves out the time that a neighbour takes.
        self._clock = Real.thread_time if by_cpu else Real.wall
        self._timed: Counts = defaultdict(float)
        self._helpers: Counts = defaultdict(float)
        self._timers_samples: list[Sample] = []
        self._perfs_samples: dict[int, list[Sample]] = {}
        self._refusals: dict[str, str] = {}
        self._helpers_cpu = 0.0
        self._perf = contextlib.ExitStack()
        try:
            if perf:
                self._perf.enter_context(samplers.perf(self._perfs_samples))
        except samplers.Refused as refusal:
            self._refusals["perf"] = str(refusal)

    def run(self, seconds: float, placement: Placement) -> None:
        helpers = self._helpers if self._threaded else None
        timer = samplers.timer(self._timed, helpers, self._timers_samples, self._clock)
        with threads.placed(placement), timer:
            self._helpers_cpu -= Real.process_time() - Real.thread_time()
            self._call_for(seconds)
            self._helpers_cpu += Real.process_time() - Real.thread_time()

    def finish(self, seconds: float, py_spy: str, of_helpers: float) -> Stacks:
        self._perf.close()
        spied, ends_at = samplers.by_thread(), Real.wall() + 2 + seconds
        try:
            with samplers.py_spy(spied, py_spy):
                # It holds the process for a long while as it reads a library's symbols.
                for _ in range(_SPY_TURNS):
                    self._call_for(seconds / _SPY_TURNS)
                    if Real.wall() > ends_at:
                        break
        except samplers.Refused as refusal:
            self._refusals["py-spy"] = str(refusal)
        busy = {thread: self._without_waits(counts) for thread, counts in spied.items()}
        main = _within_calls(busy.pop(os.getpid(), {}))
        joined = _joined(self._timers_samples, self._perfs_samples.pop(os.getpid(), []))
        fine = _with_native_frames(_within_calls(self._timed), _within_calls(joined) or main)
        # A short job is over before the timer gets to look, so the idle stacks stand for work too.
        working = _grouped(
            [self._helpers], lambda stack: () if not stack or _POOLS.search(stack[-1][1]) else stack
        )
        others = _grouped(busy.values())
        with_python = _with_native_frames(working, others) or others or _UNSEEN
        without_python = _without_python(self._perfs_samples, spied) or _UNSEEN
        of_others = of_helpers * max(
            0.0, 1 - sum(self._helpers.values()) / max(self._helpers_cpu, 1e-9)
        )
        if of_others < _LEAST_UNSEEN:
            self._refusals.pop("perf", None)
        helpers = _shares(with_python, of_helpers - of_others) + _shares(without_python, of_others)
        return Stacks(
            fine=_shares(fine, 1 - of_helpers) + helpers,
            spied=_shares(main, 1 - of_helpers) + helpers if main else (),
            samples=round(sum(main.values())),
            refusals=self._refusals,
        )

    def _call_for(self, seconds: float) -> None:
        ends_at = Real.wall() + seconds
        while True:
            with self._case.set_up():
                _timed_calls(self._case, 1 if self._case.sets_up_each_call else self._calls)
            if Real.wall() > ends_at:
                return

    def _without_waits(self, counts: Counts) -> Counts:
        def waits(stack: Stack) -> bool:
            # Some waits, as `pthread_join`'s, are in parts of the C library that have no name.
            if any(name.startswith("0x") and "/libc." in file for name, file, _ in stack[-1:]):
                return True
            return any(_WAITS.match(name) for name, file, _ in stack[-6:] if not _is_python(file))

        return {stack: n for stack, n in counts.items() if not (self._threaded and waits(stack))}


def _timed_calls(case: OpenCase, calls: int) -> None:
    """Its frame marks the samples that count."""
    case.instrument.measure(calls)


def _within_calls(counts: Counts) -> Counts:
    def inner(stack: Stack) -> Stack:
        places, mark = [call[:2] for call in stack], (_timed_calls.__name__, __file__)
        return stack[places.index(mark) + 1 :] if mark in places else ()

    return _grouped([counts], inner)


def _joined(timers: list[Sample], perfs: list[Sample]) -> Counts:
    """The timer's next sample shows the line that called the native code."""
    found: Counts = defaultdict(float)
    moments = [moment for moment, _ in timers]
    for moment, stack in perfs:
        if (at := bisect.bisect(moments, moment)) < len(timers):
            inner = itertools.takewhile(lambda call: call[0] != _INTERPRETER, reversed(stack))
            found[timers[at][1] + tuple(inner)[::-1]] += 1
    return found


def _without_python(perfs: dict[int, list[Sample]], with_python: Collection[int]) -> Counts:
    return _grouped(
        {stack: 1.0}
        for thread, samples in perfs.items()
        if thread not in with_python
        and not any(call[0] == _INTERPRETER for _, stack in samples for call in stack)
        for _, stack in samples
    )


def _with_native_frames(timed: Counts, merged: Counts) -> Counts:
    """Each stack is divided as the merged ones that pass the same lines, or end at the same one."""
    whole: dict[object, Counts] = defaultdict(dict)
    endings: dict[object, Counts] = defaultdict(lambda: defaultdict(float))
    for stack, count in merged.items():
        if places := [at for at, call in enumerate(stack) if _is_python(call[1])]:
            whole[tuple(stack[at][1:] for at in places)][stack] = count
            endings[stack[places[-1]][1:]][stack[places[-1] + 1 :]] += count
    found: Counts = defaultdict(float)
    for stack, seconds in timed.items():
        own = endings.get(stack[-1][1:], {(): 1.0})
        forms = whole.get(tuple(call[1:] for call in stack))
        forms = forms or {stack + ending: count for ending, count in own.items()}
        for form, count in forms.items():
            found[form] += seconds * count / sum(forms.values())
    return found


def _is_python(file: str) -> bool:
    return file.endswith((".py", ">"))


def _grouped(every: Iterable[Counts], key: Callable[[Stack], Stack] = tuple) -> Counts:
    found: Counts = defaultdict(float)
    for counts in every:
        for stack, count in counts.items():
            found[key(stack)] += count
    return {stack: count for stack, count in found.items() if stack and count}


def _shares(counts: Counts, part: float) -> Shares:
    total = sum(counts.values())
    return tuple(
        (
            tuple((name, _module_path(file), line) for name, file, line in stack),
            part * count / total,
        )
        for stack, count in counts.items()
        if part > 0
    )


@functools.lru_cache(maxsize=None)
def _module_path(file: str) -> str:
    """A file as it is imported, which is how its path in the repository ends."""
    roots = [root for root in sys.path if root and file.startswith(os.path.join(root, ""))]
    return os.path.relpath(file, max(roots, key=len)) if roots else file
