"""Finds how many calls fill a slot of a case, and whether one core is enough for it."""

import math
from collections.abc import Mapping

from asvbot.measure.sampling import Attributes, Plan, Sides, Slot, is_cpu_bound
from asvbot.model import SIDES, Side

# Much longer, and drift gets between two neighbours; much shorter, and switching sides dominates.
SLOT_SECONDS = 0.0007
_MOST_PIN_TRIALS = 12
# A thread that hands a call to another overlaps with it for up to this long.
_HANDOVER = 0.0003


def make_plan(sides: Sides, attributes: Attributes) -> Plan:
    if attributes.wants_first_call:
        return Plan(attributes.number or 1, pinned=False)
    wanted = attributes.sample_time or SLOT_SECONDS
    calls = attributes.number or 1
    while True:
        slots = {side: _quickest(sides, side, calls) for side in SIDES}
        elapsed = max(slot.elapsed for slot in slots.values())
        if attributes.number or elapsed >= 0.7 * wanted:
            break
        calls = math.ceil(calls * min(100, wanted / elapsed))
    seen = {side: [slot] for side, slot in slots.items()}
    pinned = _suits_one_core(sides, calls, seen)
    return Plan(calls, pinned, is_cpu_bound(seen), min(slot.seconds for slot in slots.values()))


def _quickest(sides: Sides, side: Side, calls: int) -> Slot:
    slots = [sides.slot(side, calls)]
    while len(slots) < 3 and sum(slot.elapsed for slot in slots) < 0.002:
        slots.append(sides.slot(side, calls))
    return min(slots, key=lambda slot: slot.elapsed)


def _suits_one_core(sides: Sides, calls: int, seen: Mapping[Side, list[Slot]]) -> bool:
    """One core gives steadier times, but would hide what a case gains or loses from threads."""
    if all(slot.own_cpu > 0.9 * max(slot.seconds, slot.cpu) for (slot,) in seen.values()):
        return True
    best: dict[tuple[Side, bool], float] = {}
    for attempt in range(1, _MOST_PIN_TRIALS + 1):
        for pinned in (False, True):
            sides.pin(pinned)
            for side in SIDES:
                seen[side].append(slot := sides.slot(side, calls))
                if _ran_in_parallel(slot, calls):
                    return False
                seconds = slot.seconds - slot.waited
                best[side, pinned] = min(seconds, best.get((side, pinned), math.inf))
        # Child processes do not show in the CPU time. A busy spell can look like them for a while.
        if attempt >= 3 and all(best[side, True] < 1.5 * best[side, False] for side in SIDES):
            return True
    return False


def _ran_in_parallel(slot: Slot, calls: int) -> bool:
    return slot.cpu > min(1.6 * slot.seconds, 1.25 * slot.seconds + _HANDOVER * calls)
