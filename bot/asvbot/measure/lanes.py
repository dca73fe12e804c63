"""Lanes: several pairs of processes sampling at once, each pair on cores of its own."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from asvbot.measure.process import BudgetSpent

ALL_CORES = tuple(sorted(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else ()


class Floor:
    """Admits visits side by side, or one with the machine to itself."""

    def __init__(self) -> None:
        self.is_closed = False
        self._changed = threading.Condition()
        self._present: dict[object, bool] = {}
        self._waiting_to_be_alone = 0

    @contextmanager
    def turn(self, alone: bool, folder: str | None = None) -> Iterator[None]:
        """Two visits that work in the same `folder` take turns."""
        key = folder or object()

        def is_free() -> bool:
            if alone:
                return not self._present
            is_taken = self._waiting_to_be_alone or any(self._present.values())
            return key not in self._present and not is_taken

        with self._changed:
            self._waiting_to_be_alone += alone
            self._changed.wait_for(is_free)
            self._waiting_to_be_alone -= alone
            if self.is_closed:
                self._changed.notify_all()
                raise BudgetSpent
            self._present[key] = alone
        try:
            yield
        finally:
            with self._changed:
                del self._present[key]
                self._changed.notify_all()


@dataclass(frozen=True)
class Lane:
    cores: tuple[int, ...]
    floor: Floor
    # How many lanes the run has.
    count: int


def lanes(most: int) -> list[Lane]:
    """No two share a physical core, whose threads would slow each other."""
    physical: dict[str, list[int]] = {}
    for core in ALL_CORES:
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        physical.setdefault(siblings.read_text() if siblings.exists() else "", []).append(core)
    groups, floor = list(physical.values()), Floor()
    count = max(1, min(most, len(groups)))
    return [
        Lane(tuple(core for group in groups[n::count] for core in group), floor, count)
        for n in range(count)
    ]


def hold_this_thread_to(cores: tuple[int, ...]) -> None:
    if cores:
        os.sched_setaffinity(0, cores)
