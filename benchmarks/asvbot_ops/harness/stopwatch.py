"""Times calls on a card. asv reads `seconds` as the benchmark's `timer`."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from typing import Any, Callable

from .card import Card

# Long enough for the host to queue a call's kernels, so that the card never waits for one.
_HOLD = 0.001
_PAUSE, _MOST_PAUSES = 0.05, 100
# A graph holds calls for about so long, so that its own launch is a small part of it.
_GRAPH_SECONDS, _MOST_CALLS = 0.001, 256
# No kernel is quicker than the first, and events add no more than the second to a call.
_QUICKEST_KERNEL, _MOST_OVERHEAD = 3e-7, 2e-5


@dataclass
class Stopwatch:
    """It runs only during a call, and so leaves out the flush and the look at the clocks."""

    launch: Callable[[], Any]
    card: Card
    # Between two CUDA events, in place of from the launch until the host sees the end.
    on_device: bool
    cold_l2: bool
    # Puts back the inputs that a call writes into.
    restore: Callable[[], None] | None = None
    # That one launch makes, where it replays a graph.
    calls: int = 1
    _seconds: float = 0.0

    def seconds(self) -> float:
        return self._seconds

    def __call__(self) -> None:
        for _ in range(_MOST_PAUSES):
            if self.restore:
                self.restore()
                self.card.synchronize()
            if self.cold_l2:
                self.card.flush_l2()
            seconds = self._on_device() if self.on_device else self._on_wall()
            if not self.card.is_throttled():
                self._seconds += seconds / self.calls
                return
            time.sleep(_PAUSE)
        raise RuntimeError(
            f"The card was throttled for {_PAUSE * _MOST_PAUSES:g} s. "
            "Lock its clock lower, with nvidia-smi --lock-gpu-clocks."
        )

    def in_graph(self, capture: Callable[[Callable[[], Any], int], Callable[[], Any]]) -> Stopwatch:
        """One that replays the call. Raises NotImplementedError if a graph cannot hold it."""
        alone = min(self._on_device() for _ in range(3))
        # A power of two, so that both sides are likely to choose the same.
        wanted = 2 ** max(0, round(math.log2(_GRAPH_SECONDS / max(alone, _QUICKEST_KERNEL))))
        calls = 1 if self.cold_l2 else min(_MOST_CALLS, wanted)
        try:
            graph = replace(self, launch=capture(self.launch, calls), calls=calls)
        except RuntimeError as error:
            raise NotImplementedError("A CUDA graph cannot capture the call.") from error
        replayed = min(graph._on_device() for _ in range(2)) / calls
        if replayed < max(_QUICKEST_KERNEL, (alone - _MOST_OVERHEAD) / 4):
            raise NotImplementedError("A CUDA graph holds only a small part of the call's work.")
        return graph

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
