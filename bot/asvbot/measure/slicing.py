"""Cuts long calls into slices, where the machine's speed changes from one call to the next.

Slices find the caches cold and cannot show a sleep, so whole calls come first and have to allow it.
"""

import math
import random
import statistics
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Protocol

from asvbot.measure.sampling import (
    Attributes,
    Effort,
    Plan,
    Sides,
    Slot,
    as_pair,
    is_settled,
    whole_slots,
)
from asvbot.model import SIDES, Pair, Side
from asvbot.stats.pairs import read_pairs

# Their length varies, so that the number of slices in a call does not go in steps.
SLICE_SECONDS = (0.0005, 0.0011)
_SHORTEST_CALL = 0.002
# Past these, slices would time something other than what whole calls do.
_LEAST_SLOWING, _MOST_SLOWING = 0.75, 1.35
_MOST_REFUSALS = 3


class SlicedSides(Sides, Protocol):
    def sliced_turns(self, calls: int) -> Generator[Mapping[Side, Slot], None, None]: ...


def sample_pair(
    sides: SlicedSides,
    plan: Plan,
    attributes: Attributes,
    effort: Effort,
    number: int,
    rng: random.Random,
) -> tuple[Pair, Plan]:
    """The pair, in whole calls or in slices, and the plan for the next."""
    if plan.slowing and not effort.calls:
        return _as_whole(_sliced_slots(sides, plan, effort), plan, number), plan
    may_slice = (
        plan.slot_seconds >= _SHORTEST_CALL
        and plan.refusals < _MOST_REFUSALS
        and not (plan.slowing or attributes.repeat or attributes.has_own_timer)
    )
    brief = replace(effort, seconds=0) if may_slice else effort
    whole = whole_slots(sides, plan, attributes, brief, rng)
    pair = as_pair(whole, plan, number)
    if not may_slice:
        return pair, plan
    (reading,) = read_pairs([pair])
    if reading.error <= effort.precision or reading.total - reading.typical > effort.rare_cost:
        return pair, plan
    if _never_sleeps(whole):
        sliced = _sliced_slots(sides, plan, effort)
        slowing = _typical(sliced) / _typical(whole)
        if _LEAST_SLOWING < slowing < _MOST_SLOWING:
            plan = replace(plan, slowing=round(slowing, 3))
            return _as_whole(sliced, plan, number), plan
    return pair, replace(plan, refusals=plan.refusals + 1)


def _never_sleeps(slots: Mapping[Side, Sequence[Slot]]) -> bool:
    return all(
        statistics.median(slot.cpu - 0.995 * (slot.seconds - slot.waited) for slot in own) > 0
        for own in slots.values()
    )


def _typical(slots: Mapping[Side, Sequence[Slot]]) -> float:
    return math.fsum(statistics.median(slot.cpu for slot in own) for own in slots.values())


def _sliced_slots(sides: SlicedSides, plan: Plan, effort: Effort) -> dict[Side, list[Slot]]:
    """In CPU time, since each call stands still while the other side runs."""
    sides.pin(True)
    slots: dict[Side, list[Slot]] = {side: [] for side in SIDES}
    spent = 0.0
    with closing(sides.sliced_turns(plan.calls)) as turns:
        for count, turn in enumerate(turns, 1):
            for side, slot in turn.items():
                slots[side].append(slot._replace(seconds=slot.cpu, waited=0.0))
                spent += slot.cpu
            if (count >= 3 or spent > 0.1) and is_settled(slots, spent, effort):
                break
    return slots


def _as_whole(slots: Mapping[Side, Sequence[Slot]], plan: Plan, number: int) -> Pair:
    slowing = plan.slowing or 1.0
    scaled = {s: [slot._replace(seconds=slot.cpu / slowing) for slot in slots[s]] for s in SIDES}
    return as_pair(scaled, plan, number).model_copy(update={"slowing": slowing, "cpu_bound": True})
