"""A pair of fresh worker processes, one for each side, and one case's visit to them."""

import contextlib
import itertools
import math
import random
import shutil
import time
from collections import deque
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asvbot.measure.build.environments import Build
from asvbot.measure.lanes import ALL_CORES, hold_this_thread_to
from asvbot.measure.openings import Opening
from asvbot.measure.process import Fault, Worker
from asvbot.measure.sampling import Attributes, Slot
from asvbot.measure.slicing import SLICE_SECONDS
from asvbot.model import SIDES, Side


@dataclass
class Faults(Exception):
    by_side: dict[Side, Fault]


@dataclass(frozen=True)
class Leftovers:
    """What a process holds once a case is over."""

    thread_running: bool
    accelerator: bool
    share_of_memory: float


@dataclass
class ProcessPair:
    workers: dict[Side, Worker]
    rng: random.Random
    # One side at a time even outside the samples, for cases that cannot run beside their twin.
    serial: bool = False
    cores: tuple[int, ...] = ALL_CORES
    calls_made: dict[Side, int] = field(default_factory=dict)
    opened_at: float = 0.0

    @classmethod
    def start(
        cls,
        builds: Mapping[Side, Build],
        suite: Path,
        scratch: Path,
        rng: random.Random,
        own_peak: bool = False,
    ) -> "ProcessPair":
        seed = rng.randrange(1_000_000_000, 2_000_000_000)
        order = rng.sample(SIDES, 2)
        return cls({s: Worker(builds[s], suite, scratch, seed, own_peak) for s in order}, rng)

    @property
    def lost(self) -> bool:
        return any(worker.lost for worker in self.workers.values())

    def end(self) -> None:
        hold_this_thread_to(ALL_CORES)
        for worker in self.workers.values():
            worker.end()
            shutil.rmtree(worker.folder, ignore_errors=True)

    def ask_both(self, action: str, **arguments: Any) -> dict[Side, Any]:
        """For work that is not timed: the sides do it at once."""
        return self._ask(action, dict.fromkeys(self.workers, arguments), self.serial)

    def ask_in_turn(self, action: str, **arguments: Any) -> dict[Side, Any]:
        return self._ask(action, dict.fromkeys(self.rng.sample(SIDES, 2), arguments), serial=True)

    def open(self, openings: Mapping[Side, Opening]) -> None:
        seed, self.opened_at = self.rng.getrandbits(32), time.monotonic()
        self.calls_made |= dict.fromkeys(openings, 0)
        requests = {side: o.request(self.workers[side], seed) for side, o in openings.items()}
        self._ask("open", requests, self.serial)

    def warm_up(self) -> Attributes:
        attributes = Attributes(**self.ask_both("attributes")["head"])
        if not attributes.wants_first_call:
            started, calls = time.monotonic(), attributes.number or 1
            self.ask_both("slot", calls=calls, lead_in=0)
            while time.monotonic() - started < (attributes.warmup_time or 0):
                slots = self.ask_both("slot", calls=calls, lead_in=0)
                if not attributes.number and slots["head"]["elapsed"] < 0.005:
                    calls *= 2
        return attributes

    def slot(self, side: Side, calls: int, lead_in: int = 0) -> Slot:
        self.calls_made[side] += calls + lead_in
        self.workers[side].send("slot", calls=calls, lead_in=lead_in)
        return self._receive_slot(side)

    def sliced_turns(self, calls: int) -> Generator[dict[Side, Slot], None, None]:
        """Both sides run slot after slot, and get the core for a slice at a time.

        The side that is ahead keeps calling: alone, the other's last slices would run warm.
        """
        done: dict[Side, deque[Slot]] = {side: deque() for side in SIDES}
        calling: set[Side] = set()
        try:
            for side in itertools.cycle(self.rng.sample(SIDES, 2)):
                if side not in calling:
                    self.calls_made[side] += calls
                    self.workers[side].send("slot", calls=calls, lead_in=0)
                    calling.add(side)
                if self.workers[side].run_for(self.rng.uniform(*SLICE_SECONDS)):
                    calling.remove(side)
                    done[side].append(self._receive_slot(side))
                    if all(done.values()):
                        yield {each: slots.popleft() for each, slots in done.items()}
        finally:
            for side in calling:
                self._receive_slot(side)

    def pin(self, pinned: bool) -> None:
        core = self.rng.choice(self.cores) if pinned and self.cores else None
        self.ask_both("pin", core=core)
        # With the bot on it too, the core never goes idle between slots and has no need to wake.
        hold_this_thread_to(ALL_CORES if core is None else (core,))

    def close(self) -> dict[Side, Leftovers]:
        """Ends the visit."""
        hold_this_thread_to(ALL_CORES)
        if self.lost:
            return {}
        with contextlib.suppress(Faults):
            for worker in self.workers.values():
                worker.timeout = max(worker.timeout, 10)
            return {side: Leftovers(**facts) for side, facts in self.ask_both("close").items()}
        return {}

    def set_deadline(self, deadline: float = math.inf) -> None:
        for worker in self.workers.values():
            worker.deadline = deadline

    def _receive_slot(self, side: Side) -> Slot:
        try:
            return Slot(**self.workers[side].receive())
        except Fault as fault:
            raise Faults({side: fault}) from fault

    def _ask(
        self, action: str, requests: Mapping[Side, dict[str, Any]], serial: bool
    ) -> dict[Side, Any]:
        results, faults = {}, {}
        for batch in [[side] for side in requests] if serial else [list(requests)]:
            for side in batch:
                self.workers[side].send(action, **requests[side])
            for side in batch:
                try:
                    results[side] = self.workers[side].receive()
                except Fault as fault:
                    faults[side] = fault
        if faults:
            raise Faults(faults)
        return results
