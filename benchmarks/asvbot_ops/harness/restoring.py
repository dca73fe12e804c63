"""Gives each call the inputs that the first had. A sort in place would get sorted data."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any, Callable, Iterable

from .frameworks import framework_of


class SavedInputs:
    def __init__(self, tensors: Iterable[Any]) -> None:
        own = (each.detach() if _is_torchs(each) else each for each in tensors)
        dense = (each for each in own if _is_dense(each))
        self._both = [(each, each.clone() if _is_torchs(each) else each.copy()) for each in dense]

    def keep_changed(self) -> list[Any]:
        """Gives those that differ by now, and forgets the rest."""
        self._both = [(now, before) for now, before in self._both if (now != before).any()]
        return [now for now, _ in self._both]

    def restore(self) -> None:
        for now, before in self._both:
            now[...] = before


@dataclass
class RestoringStopwatch:
    """For the CPU. asv reads `seconds` as the benchmark's `timer`."""

    call: Callable[[], Any]
    restore: Callable[[], None]
    _seconds: float = 0.0

    def seconds(self) -> float:
        return self._seconds

    def __call__(self) -> None:
        self.restore()
        started = time.perf_counter()
        self.call()
        self._seconds += time.perf_counter() - started


def _is_torchs(tensor: Any) -> bool:
    return framework_of(tensor) == "torch"


def _is_dense(tensor: Any) -> bool:
    if _is_torchs(tensor):
        return str(tensor.layout) == "torch.strided" and not tensor.is_quantized
    return hasattr(tensor, "strides") and hasattr(tensor, "__setitem__")
