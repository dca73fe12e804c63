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
from asvbot.measure.process.target import Targets
from asvbot.measure.process.worker import requests
from asvbot.measure.process.worker.messages import Attributes, Leftovers, Placement, Slot, Usage
from asvbot.measure.sampling.cores import this_thread_on
from asvbot.measure.sampling.pacing import IN_FORKS, NEEDS_EVERY_CORE, Pacing, find_pacing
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
    pacing: Pacing | None = None
    shares_machine: bool = False
    checks_leftovers: bool = False
    shares_process: bool = False
    # The case looks changed so far.
    confirms: bool = False


@dataclass(frozen=True, slots=True)
class Visit:
    """It has a pair, or faults, or else a new pacing under which the case starts over."""

    order: Order
    pair: Pair | None = None
    pacing: Pacing | None = None
    faults: Mapping[SideName, Fault] = field(default_factory=dict)
    leftovers: Mapping[SideName, Leftovers] = field(default_factory=dict)
    # With its share of the imports and of `setup_cache`.
    seconds: float = 0.0

    @property
    def starts_over(self) -> bool:
        return not (self.pair or self.faults)


def targets_of(order: Order) -> Targets:
    return order.candidate.targets


def visit(order: Order, launcher: Launcher, cores: Sequence[int], number: int) -> Visit:
    candidate, rng = order.candidate, random.Random()
    started = time.monotonic() - launcher.share_of_preparation(candidate.targets)
    result = Visit(order)
    opened = launcher.start(candidate.targets, rng, shared=order.shares_process)
    with opened as processes, suppress(PairFailed):
        if candidate.base_fault:
            processes.faults["base"] = candidate.base_fault
        if candidate.entry.is_timed:
            attributes = _warm_up(processes, candidate)
            # The more that a new pair costs, the more it pays to get a precise figure from each.
            seconds = max(order.effort.seconds, min(time.monotonic() - started, _LONGEST_SAMPLING))
            effort = replace(order.effort, seconds=seconds)
            result = time_pair(replace(order, effort=effort), processes, attributes, cores, number)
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
    seconds = time.monotonic() - started
    return replace(result, order=order, faults={**processes.faults}, seconds=seconds)


def _warm_up(processes: ProcessPair, candidate: Candidate) -> Attributes:
    """In turn, if both sides' `setup` may want the same port or file."""
    starts_at_once = all(each.starts_at_once for each in candidate.targets.values())
    ask = processes.ask_both if starts_at_once else processes.ask_in_turn
    replies = ask(
        lambda _: requests.WarmUp(candidate.setups),
        2 * processes.timeout if starts_at_once else None,
    )
    if processes.faults and any(each.wants_first_call for each in replies.values()):
        processes.ask_in_turn(lambda _: requests.TimeSlot(1))
    processes.require_both()
    return for_both_sides(replies)


def for_both_sides(attributes: Mapping[SideName, Attributes]) -> Attributes:
    """Each side has scaled `number` to its own `setup`."""
    numbers = [each.number for each in attributes.values() if each.number]
    return replace(_for_both(attributes)["head"], number=min(numbers, default=None))


def time_pair(
    order: Order, processes: ProcessPair, attributes: Attributes, cores: Sequence[int], number: int
) -> Visit:
    """With the case warm on both sides. Raises `PairFailed`."""
    rng = random.Random()
    turns: list[Mapping[SideName, Slot]] = []

    def probe(calls: int, placement: Placement, lead_in: int = 0) -> Mapping[SideName, Usage]:
        usages = processes.ask_in_turn(lambda _: requests.Probe(calls, placement, lead_in))
        processes.require_both()
        return usages

    def turn(sides: Sequence[SideName], calls: int, lead_in: int) -> Mapping[SideName, Slot]:
        request = requests.TimeSlot(calls, lead_in)
        if pacing.at_once:
            slots = processes.ask_both(lambda _: request, 2 * processes.timeout)
            slots = {side: _without_waits(slot) for side, slot in slots.items()}
        else:
            slots = processes.ask_in_turn(lambda _: request, order=sides)
        processes.require_both()
        turns.append(_for_both(slots))
        return turns[-1]

    known = IN_FORKS if order.candidate.setups == "fork" else order.pacing
    if known == NEEDS_EVERY_CORE:
        known = find_pacing(probe, attributes, may_pin=False)
    pacing: Pacing = known or find_pacing(probe, attributes)
    pacing = pacing if cores else replace(pacing, pinned=False, at_once=False)
    with ExitStack() as stack:
        if pacing.pinned:
            core = rng.choice(cores)
            processes.ask_in_turn(lambda _: requests.Pin(core))
            # With the bot on it too, the core never goes idle between slots and need not wake.
            stack.enter_context(this_thread_on([core]))
        pair = sample_pair(turn, pacing, attributes, order.effort, number, rng)
    if any(pacing.overlooks([slots[side] for slots in turns]) for side in SIDES):
        return Visit(order, pacing=NEEDS_EVERY_CORE)
    return Visit(
        order, pair.model_copy(update={"shared": True}) if order.shares_process else pair, pacing
    )


def _without_waits(slot: Slot) -> Slot:
    seconds = slot.seconds - slot.waited
    return replace(
        slot, seconds=seconds, waited=0.0, wall=seconds, elapsed=slot.elapsed - slot.waited
    )


def _for_both(replies: Mapping[SideName, Reply]) -> dict[SideName, Reply]:
    """A side that runs apart stands in for the other too."""
    return {side: replies.get(side, next(iter(replies.values()))) for side in SIDES}
