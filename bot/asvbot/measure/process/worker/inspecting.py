"""Runs a case untimed, to learn which kernels it reaches, its memory and what it computes."""

from __future__ import annotations

import os
import traceback
from collections import Counter
from typing import Any

from . import garbage, kernel_logs, memory
from .clocks import Real
from .source import OpenCase

_MOST_ELEMENTS = 1 << 22
_MOST_KERNELS = 200


def watch(case: OpenCase) -> tuple[Counter[str], dict[str, int | None]]:
    """The kernels of a call; the most bytes that one adds to the peak, and its garbage."""
    kernels: Counter[str] = Counter()
    peaks: list[int] = []
    work: list[int] = []
    # The first call also lays out weights. Its kernels are left out, unless a second would be slow.
    for _ in range(2):
        started = Real.wall()
        kernels.clear()
        with case.set_up(), kernel_logs.recording(kernels), memory.noting_peak(peaks):  # noqa: SIM117
            with garbage.noting_work(work):
                case.call()
        if Real.wall() - started > 1:
            break
    return kernels, {"peak": max(peaks, default=None), "collector_work": min(work, default=None)}


def time_kernels(case: OpenCase, calls: int) -> dict[str, float]:
    """Seconds in one call, by oneDNN's own clock."""
    nanoseconds: Counter[str] = Counter()
    for _ in range(calls):
        with case.set_up(), kernel_logs.recording(nanoseconds, timed=True):
            case.call()
    return {name: each / 1e9 / calls for name, each in nanoseconds.items()}


def account_of(case: OpenCase, kernels: Counter[str], outputs_folder: str) -> dict[str, Any]:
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
