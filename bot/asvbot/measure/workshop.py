"""Takes trials through real worker processes, in one environment."""

import copy
import math
import random
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from asvbot.errors import AsvbotError
from asvbot.measure.build.project import Project
from asvbot.measure.lanes import ALL_CORES, Lane, lanes
from asvbot.measure.openings import Opening, Openings
from asvbot.measure.pairing import Faults, ProcessPair
from asvbot.measure.planning import make_plan
from asvbot.measure.process import BudgetSpent, Fault, Worker
from asvbot.measure.sampling import Attributes, Effort, Plan, as_pair, whole_slots
from asvbot.measure.slicing import sample_pair
from asvbot.measure.suite import Listing, Suites
from asvbot.measure.trial import Trial
from asvbot.model import SIDES, Pair, Side

_DISCOVERY_TIMEOUT = 600
# As a share of the machine's, over all lanes.
_MEMORY_FOR_A_SIDE = 0.2


class Workshop:
    def __init__(self, openings: Openings, rng: random.Random) -> None:
        self.openings = openings
        self._rng = rng
        self._lane = lanes(1)[0]
        self._pair: ProcessPair | None = None
        # The group whose cases that pair has opened.
        self._serves: object = None

    def in_lanes(self, among: Sequence[Lane]) -> list["Workshop"]:
        """This workshop and its copies, which share what `setup_cache` has made."""
        workshops = [self, *(copy.copy(self) for _ in among[1:])]
        for workshop, lane in zip(workshops, among, strict=True):
            workshop._lane = lane
            workshop._pair = self._pair if workshop is self else None
        return workshops

    def discover(self, project: Project) -> Suites:
        """The pair that lists the suite stays for the first round, which saves its imports."""
        self._pair = self._start()
        former_suite = project.former_suite()
        for worker in self._pair.workers.values():
            worker.timeout = _DISCOVERY_TIMEOUT
            worker.send("discover")
        base, head = (_listing(self._pair.workers[side]) for side in SIDES)
        if not head.benchmarks:
            error = next(iter(head.errors.values()), None)
            folder = project.config.benchmark_dir
            problem = f"does not import on head:\n\n{error}" if error else "has no benchmarks."
            raise AsvbotError(f"The suite in {folder} {problem}".strip())
        if former_suite is None:
            return Suites(base, head, former=base)
        with self.openings.lone_worker("base", _DISCOVERY_TIMEOUT, former_suite) as worker:
            worker.send("discover")
            return Suites(base, head, former=_listing(worker))

    def plan_all(self, trials: Sequence[Trial], deadline: float) -> None:
        """Gives each trial its plan or a fault. The pair stays for their first round."""
        self.openings.deadline = deadline
        try:
            for trial in trials:
                with self._visiting(trial, alone=True) as pair:
                    self._open(trial, pair)
                    self._warm_up(trial, pair)
        except BudgetSpent:
            self.end_pair()
        if any(trial.is_heavy for trial in trials):
            self.end_pair()

    def visit_all(
        self,
        trials: Sequence[Trial],
        effort: Callable[[Trial], Effort],
        number: int,
        deadline: float,
    ) -> Iterator[Trial]:
        """Adds a pair or a fault to each trial, starting with fresh processes."""
        self.openings.deadline = deadline
        # A fault in another lane is retried in the next round, where its case goes first.
        known_faults = {trial: len(trial.faults) for trial in trials}
        if self._serves and any(known_faults.values()):
            self.end_pair()
        try:
            # Those that have failed go first, where no other case can be the cause.
            for trial in sorted(
                trials, key=lambda t: (not t.faults, not t.shares_machine, _needs_own_peak(t))
            ):
                alone = not trial.shares_machine
                with self._lane.floor.turn(alone, trial.entry.cache_key):
                    if len(trial.faults) == known_faults[trial]:
                        self._visit(trial, effort(trial), number, alone)
                yield trial
        finally:
            self.end_pair()

    def abandon(self) -> None:
        self._lane.floor.is_closed = True
        if pair := self._pair:
            pair.set_deadline(-math.inf)

    def end_pair(self) -> None:
        if self._pair:
            self._pair.end()
        self._pair = self._serves = None

    def _start(self, own_peak: bool = False) -> ProcessPair:
        return ProcessPair.start(
            self.openings.builds, self.openings.suite, self.openings.scratch, self._rng, own_peak
        )

    def _visit(self, trial: Trial, effort: Effort, number: int, alone: bool) -> None:
        with self._visiting(trial, alone) as pair:
            self._open(trial, pair)
            if not trial.entry.timed:
                values = {side: array("d", [v]) for side, v in pair.ask_in_turn("value").items()}
                trial.pairs.append(Pair(round=number, base=values["base"], head=values["head"]))
                return
            plan, attributes = self._warm_up(trial, pair)
            # Slices have both sides in the middle of a call at once, as lanes have two cases.
            if alone or trial.is_heavy or self._lane.count == 1:
                slots = whole_slots(pair, plan, attributes, effort, self._rng)
                trial.pairs.append(as_pair(slots, plan, number))
                return
            sampled, next_plan = sample_pair(pair, plan, attributes, effort, number, self._rng)
            trial.plan = trial.plan if next_plan is plan else next_plan
            trial.pairs.append(sampled)

    @contextmanager
    def _visiting(self, trial: Trial, alone: bool) -> Iterator[ProcessPair]:
        """Notes on the trial its faults, and what it leaves behind."""
        own_peak = _needs_own_peak(trial)
        if own_peak or (self._pair and self._pair.lost) or self._serves not in (None, trial.group):
            self.end_pair()
        pair = self._pair = self._pair or self._start(own_peak)
        self._serves = trial.group
        pair.set_deadline(-math.inf if self._lane.floor.is_closed else self.openings.deadline)
        pair.cores = ALL_CORES if alone else self._lane.cores
        # Setting up both sides at once would take the next lane's core.
        pair.serial = bool(trial.faults) or (self._lane.count > 1 and len(pair.cores) < 2)
        try:
            yield pair
        except Faults as faults:
            by_side = self._try_other_side(trial, pair, faults.by_side)
            # Two lanes that trip over each other are one failure, not a confirmed one.
            if alone or not trial.faults:
                trial.faults.append(by_side)
        leftovers = pair.close()
        running = {side for side, left in leftovers.items() if left.thread_running}
        trial.is_heavy |= any(
            left.accelerator or left.share_of_memory > _MEMORY_FOR_A_SIDE / self._lane.count
            for left in leftovers.values()
        )
        trial.threads_left.update(running)
        if len(trial.pairs) <= self._lane.count and not trial.accounts:
            for side, worker in pair.workers.items():
                self.openings.note_origins(side, worker)
        # A thread left running would be charged to every later case.
        if own_peak or running:
            self.end_pair()

    def _open(self, trial: Trial, pair: ProcessPair) -> None:
        pair.calls_made.clear()
        if trial.candidate.base_fault:
            raise Faults({"base": trial.candidate.base_fault})
        pair.open({side: self._opening(trial, side) for side in pair.workers})

    def _warm_up(self, trial: Trial, pair: ProcessPair) -> tuple[Plan, Attributes]:
        attributes = pair.warm_up()
        trial.start_seconds = max(trial.start_seconds, time.monotonic() - pair.opened_at)
        trial.plan = trial.plan or make_plan(pair, attributes)
        return trial.plan, attributes

    def _try_other_side(
        self, trial: Trial, pair: ProcessPair, faults: dict[Side, Fault]
    ) -> dict[Side, Fault]:
        """Takes a side that has not failed as far as the one that has: it may only be behind."""
        for side in set(SIDES) - faults.keys():
            made = pair.calls_made.get(side, 0)
            calls = max(pair.calls_made.values(), default=0) - made + 1
            try:
                if side not in pair.calls_made:
                    pair.open({side: self._opening(trial, side)})
                if trial.candidate.targets[side].entry.timed:
                    pair.slot(side, calls)
                else:
                    pair.workers[side].ask("value")
            except Faults as more:
                faults |= more.by_side
            except Fault as fault:
                faults[side] = fault
        return faults

    def _opening(self, trial: Trial, side: Side) -> Opening:
        try:
            return self.openings.of(trial.candidate.targets[side], side)
        except Fault as fault:
            raise Faults({side: fault}) from fault


def _needs_own_peak(trial: Trial) -> bool:
    return trial.entry.benchmark.type == "peakmemory"


def _listing(worker: Worker) -> Listing:
    try:
        return Listing.model_validate(worker.receive())
    except Fault as fault:
        return Listing(errors={"": fault.detail})
