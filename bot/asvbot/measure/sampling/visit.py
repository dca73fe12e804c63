"""One case in one pair of processes."""

import random
import time
from array import array
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from asvbot.measure.process.connection import Fault
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.pair import PairFailed, ProcessPair
from asvbot.measure.process.worker import requests
from asvbot.measure.process.worker.messages import Attributes, Leftovers, Placement, Slot, Usage
from asvbot.measure.sampling.cores import this_thread_on
from asvbot.measure.sampling.plan import Plan, make_plan
from asvbot.measure.sampling.slots import Effort, sample_pair
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Pair, SideName

Reply = TypeVar("Reply")

_LONGEST_SAMPLING = 0.25
_SECONDS_FOR_LEFTOVERS = 10


@dataclass(frozen=True, eq=False, slots=True)
class Order:
    candidate: Candidate
    effort: Effort
    # None until a visit has made one.
    plan: Plan | None = None
    shares_machine: bool = False
    checks_leftovers: bool = False


@dataclass(frozen=True, slots=True)
class Visit:
    """It has a pair, or faults, or else a new plan under which the case starts over."""

    order: Order
    pair: Pair | None = None
    plan: Plan | None = None
    faults: Mapping[SideName, Fault] = field(default_factory=dict)
    leftovers: Mapping[SideName, Leftovers] = field(default_factory=dict)
    # With its share of the imports and of `setup_cache`.
    seconds: float = 0.0

    @property
    def starts_over(self) -> bool:
        return not (self.pair or self.faults)


def visit(order: Order, launcher: Launcher, cores: Sequence[int], number: int) -> Visit:
    candidate, rng = order.candidate, random.Random()
    started = time.monotonic() - launcher.share_of_preparation(candidate.targets)
    result = Visit(order)
    with launcher.start(candidate.targets, rng) as processes, suppress(PairFailed):
        if candidate.base_fault:
            processes.faults["base"] = candidate.base_fault
        if candidate.entry.is_timed:
            attributes = _warm_up(processes)
            # The more that a new pair costs, the more it pays to get a precise figure from each.
            seconds = max(order.effort.seconds, min(time.monotonic() - started, _LONGEST_SAMPLING))
            effort = replace(order.effort, seconds=seconds)
            result = _time(order, processes, attributes, effort, cores, number, rng)
        else:
            values = processes.ask_in_turn(lambda _: requests.TakeValue())
            processes.require_both()
            base, head = (array("d", [value]) for value in _for_both(values).values())
            result = Visit(order, Pair(round=number, base=base, head=head))
        if order.checks_leftovers:
            # The case is measured, so nothing that goes wrong here is its failure.
            after = ProcessPair(_SECONDS_FOR_LEFTOVERS, processes.workers)
            launcher.origins.note(after, launcher.sites)
            result = replace(
                result, leftovers=after.ask_in_turn(lambda _: requests.FindLeftovers())
            )
    return replace(result, faults=processes.faults, seconds=time.monotonic() - started)


def _warm_up(processes: ProcessPair) -> Attributes:
    """In turn, since both sides' `setup` may want the same port or file."""
    replies = processes.ask_in_turn(lambda _: requests.WarmUp())
    if processes.faults and any(each.wants_first_call for each in replies.values()):
        processes.ask_in_turn(lambda _: requests.TimeSlot(1))
    processes.require_both()
    # Each side has scaled it to its own `setup`.
    numbers = [each.number for each in replies.values() if each.number]
    return replace(_for_both(replies)["head"], number=min(numbers, default=None))


def _time(
    order: Order,
    processes: ProcessPair,
    attributes: Attributes,
    effort: Effort,
    cores: Sequence[int],
    number: int,
    rng: random.Random,
) -> Visit:
    turns: list[Mapping[SideName, Slot]] = []

    def probe(calls: int, placement: Placement) -> Mapping[SideName, Usage]:
        usages = processes.ask_in_turn(lambda _: requests.Probe(calls, placement))
        processes.require_both()
        return usages

    def turn(sides: Sequence[SideName], calls: int, lead_in: int) -> Mapping[SideName, Slot]:
        request = requests.TimeSlot(calls, lead_in)
        slots = processes.ask_in_turn(lambda _: request, order=sides)
        processes.require_both()
        turns.append(_for_both(slots))
        return turns[-1]

    plan = order.plan or make_plan(probe, attributes)
    plan = plan if cores else replace(plan, pinned=False)
    with ExitStack() as stack:
        if plan.pinned:
            core = rng.choice(cores)
            processes.ask_in_turn(lambda _: requests.Pin(core))
            # With the bot on it too, the core never goes idle between slots and need not wake.
            stack.enter_context(this_thread_on([core]))
        pair = sample_pair(turn, plan, attributes, effort, number, rng)
    if any(plan.overlooks([slots[side] for slots in turns]) for side in SIDES):
        return Visit(order, plan=replace(plan, pinned=False))
    return Visit(order, pair, plan)


def _for_both(replies: Mapping[SideName, Reply]) -> dict[SideName, Reply]:
    """A side that runs apart stands in for the other too."""
    return {side: replies.get(side, next(iter(replies.values()))) for side in SIDES}
