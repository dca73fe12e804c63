"""Runs a case untimed, to learn which kernels it reaches, its memory and what it computes."""

from __future__ import annotations

import contextlib
import os
import traceback
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import garbage, kernel_logs, memory, slots
from .clocks import Real
from .messages import Attributes, Inspected, Usage
from .source import OpenCase

if TYPE_CHECKING:
    from .tracing import Tracer

_MOST_ELEMENTS = 1 << 22
_MOST_KERNELS = 200
# Without kernels in the first call, and with them.
_SECONDS_FOR_A_SECOND_CALL = (0.1, 1.0)
# So many in all, as far as they fit in so many seconds.
_LATER_CALLS = ((64, 0.04), (1000, 0.01))


class Calls:
    """The untimed calls of one case."""

    def __init__(self, case: OpenCase, tracer: Tracer | None) -> None:
        self._case, self._tracer = case, tracer
        self._kernels: Counter[str] = Counter()
        self._peaks: list[int] = []
        self._garbage: list[int] = []
        self._made = 0

    def inspect(self, outputs_folder: str, calls_on: bool) -> Inspected:
        started = Real.wall()
        attributes, usage, setup_seconds = self._watch()
        first_call = usage.slot.wall
        # The first call also lays out weights and fills caches. A slow one has to do, alone.
        most_seconds = _SECONDS_FOR_A_SECOND_CALL[bool(self._kernels)]
        if not attributes.wants_first_call and Real.wall() - started < most_seconds:
            attributes, usage, setup_seconds = self._watch()
        if calls_on and not attributes.wants_first_call:
            self._call_on(setup_seconds + usage.slot.wall)
        account = _account_of(self._case, self._kernels, outputs_folder)
        account.setdefault("first_call", first_call)
        account.setdefault("clock", "wall time" if self._case.is_on_wall_clock else "its own timer")
        account["peak"] = max(self._peaks, default=None)
        account["collector_work"] = min(self._garbage, default=None)
        setup = setup_seconds if self._case.sets_up_each_call else None
        return Inspected(account, attributes, usage, setup)

    def _watch(self) -> tuple[Attributes, Usage, float]:
        case, started = self._case, Real.wall()
        self._kernels.clear()
        with case.set_up():
            setup_seconds = Real.wall() - started
            attributes = slots.attributes_of(case, setup_seconds)

            def call(after_call: Callable[[], object]) -> slots.Times:
                with garbage.noting_work(self._garbage):
                    times = self._call(attributes)
                after_call()
                return times

            with kernel_logs.recording(self._kernels), memory.noting_peak(self._peaks):
                usage = slots.usage_of(case, call)
        return attributes, usage, setup_seconds

    def _call_on(self, seconds_each: float) -> None:
        """About as many as a process makes while it is timed."""
        started = Real.wall()
        while any(
            self._made < calls and Real.wall() - started + seconds_each < seconds
            for calls, seconds in _LATER_CALLS
        ):
            with self._case.set_up():
                self._call(Attributes())

    def _call(self, attributes: Attributes) -> slots.Times:
        """Its times leave out the reading of the trace, which outlasts a short call."""
        is_timed = self._made > 0 or attributes.wants_first_call
        self._made += 1
        with self._tracer.in_call(is_timed) if self._tracer else contextlib.nullcontext():
            if attributes.wants_first_call and not self._case.sets_up_each_call:
                return slots.clocked(lambda: self._case.instrument.measure(attributes.number or 1))
            return slots.clocked(self._case.call)


def time_kernels(case: OpenCase, calls: int) -> dict[str, float]:
    """Seconds in one call, by oneDNN's own clock."""
    nanoseconds: Counter[str] = Counter()
    for _ in range(calls):
        with case.set_up(), kernel_logs.recording(nanoseconds, timed=True):
            case.call()
    return {name: each / 1e9 / calls for name, each in nanoseconds.items()}


def _account_of(case: OpenCase, kernels: Counter[str], outputs_folder: str) -> dict[str, Any]:
    try:
        facts = case.own_account()
        kernels.update(facts.pop("kernels", ()))
        facts["outputs"] = _save(facts.get("outputs") or (), outputs_folder)
    except Exception:
        facts = {"error": traceback.format_exc()}
    return {**facts, "kernels": dict(kernels.most_common(_MOST_KERNELS))}


def _save(outputs: Any, folder: str) -> list[dict[str, Any]]:
    saved = []
    for position, output in enumerate(outputs):
        import numpy as np

        array = np.asarray(output)
        if array.dtype.kind not in "biufc":
            raise TypeError(f"An output must be numbers, not {array.dtype}.")
        os.makedirs(folder, exist_ok=True)
        # An odd step, so that the sample does not fall in a few columns.
        step = (array.size // _MOST_ELEMENTS) | 1
        np.save(os.path.join(folder, f"{position}.npy"), array.reshape(-1)[::step])
        saved.append({"shape": array.shape, "dtype": array.dtype.name})
    return saved
