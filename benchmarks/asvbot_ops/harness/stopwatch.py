"""Times calls on a card. asv reads `seconds` as the benchmark's `timer`."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any, Callable

from .card import Card

# Long enough for the host to queue a call's kernels, so that the card never waits for one.
_HOLD = 0.001
_PAUSE, _MOST_PAUSES = 0.05, 100


@dataclass
class Stopwatch:
    """It runs only during a call, and so leaves out the flush and the look at the clocks."""

    launch: Callable[[], Any]
    card: Card
    # Between two CUDA events, in place of from the launch until the host sees the end.
    on_device: bool
    cold_l2: bool
    _seconds: float = 0.0

    def seconds(self) -> float:
        return self._seconds

    def __call__(self) -> None:
        for _ in range(_MOST_PAUSES):
            if self.cold_l2:
                self.card.flush_l2()
            seconds = self._on_device() if self.on_device else self._on_wall()
            if not self.card.is_throttled():
                self._seconds += seconds
                return
            time.sleep(_PAUSE)
        raise RuntimeError(
            f"The card was throttled for {_PAUSE * _MOST_PAUSES:g} s. "
            "Lock its clock lower, with nvidia-smi --lock-gpu-clocks."
        )

    def _on_wall(self) -> float:
        started = time.perf_counter()
        self.launch()
        self.card.synchronize()
        return time.perf_counter() - started

    def _on_device(self) -> float:
        self.card.hold(_HOLD)
        self.card.start()
        self.launch()
        return self.card.stop()
