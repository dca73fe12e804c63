"""One process for each side, asked the same things."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from asvbot.measure.process.connection import Fault, Worker
from asvbot.measure.process.worker.messages import Notes, Remains
from asvbot.measure.process.worker.requests import Request
from asvbot.model import SIDES, SideName

Reply = TypeVar("Reply")


class PairFailed(Exception):
    """The pair's `faults` say how."""


def common_file(remains: Mapping[SideName, Remains]) -> str:
    """One that both sides wrote, if there is one."""
    base, head = (remains[side].files if side in remains else {} for side in SIDES)
    return next((path for key, path in head.items() if key in base), "")


@dataclass
class ProcessPair:
    """A side that fails is asked no more, and the other goes on: it may be about to fail too."""

    timeout: float
    workers: dict[SideName, Worker] = field(default_factory=dict)
    faults: dict[SideName, Fault] = field(default_factory=dict)
    # Of the tests that have passed.
    notes: dict[SideName, Notes] = field(default_factory=dict)
    # They go when it ends.
    folders: list[Path] = field(default_factory=list)
    has_accelerator: bool = False

    @property
    def is_lost(self) -> bool:
        return any(worker.is_lost for worker in self.workers.values())

    def ask_both(
        self, request: Callable[[SideName], Request[Reply]], timeout: float | None = None
    ) -> dict[SideName, Reply]:
        """For work that is not timed: the sides do it at once."""
        sides = [side for side in self.workers if side not in self.faults]
        for side in sides:
            self.workers[side].send(request(side), timeout or self.timeout)
        return self._receive(sides)

    def ask_in_turn(
        self,
        request: Callable[[SideName], Request[Reply]],
        timeout: float | None = None,
        order: Iterable[SideName] = (),
    ) -> dict[SideName, Reply]:
        replies: dict[SideName, Reply] = {}
        for side in order or self.workers:
            if side in self.workers and side not in self.faults:
                self.workers[side].send(request(side), timeout or self.timeout)
                replies |= self._receive([side])
        return replies

    def require_both(self) -> None:
        if self.faults:
            raise PairFailed

    def end(self, spare_their_children: bool = False) -> None:
        for worker in self.workers.values():  # A large process takes a while to go.
            worker.kill(spare_their_children)
        for worker in self.workers.values():
            worker.end(spare_their_children)
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _receive(self, sides: Iterable[SideName]) -> dict[SideName, Reply]:
        replies = {}
        for side in sides:
            try:
                replies[side] = self.workers[side].receive()
            except Fault as fault:
                self.faults[side] = fault.with_traceback(None)
        return replies
