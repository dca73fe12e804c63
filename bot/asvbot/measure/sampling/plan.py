"""Finds how many calls fill a slot of a case, and whether one core is enough for it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from asvbot.measure.process.worker.messages import Attributes, Slot, Usage
from asvbot.model import Side

# Much longer, and drift gets between two neighbours; much shorter, and switching sides dominates.
SLOT_SECONDS = 0.0007
# Other threads count from this share of the calls' time, and from what it takes to wake them.
_LEAST_SHARE, _LEAST_SECONDS = 0.01, 3e-5
# CPU time over wall time: how high it may be for one core to do, and how far apart on the sides.
_MOST_OVERLAP, _MOST_DIFFERENCE = 1.25, 0.04
_UNDISTURBED_PROBES, _MOST_PROBES, _SECONDS_FOR_PROBES = 3, 40, 0.6

Probes = Mapping[Side, Usage]


@dataclass(frozen=True, slots=True)
class Plan:
    """What the first pair of processes learns about a case, for the later ones."""

    calls: int
    pinned: bool
    # It may then use a file or a socket that another case does too.
    writes: bool = False
    has_helpers: bool = False

    def overlooks(self, slots: Sequence[Slot]) -> bool:
        """Whether one side's slots had helpers that the probes missed, as only some calls do."""
        helpers = sum(slot.helpers for slot in slots if slot.helpers > _LEAST_SECONDS)
        is_much = helpers > _LEAST_SHARE * sum(slot.elapsed for slot in slots)
        return self.pinned and not self.has_helpers and is_much


def make_plan(probe: Callable[[int, bool], Probes], attributes: Attributes) -> Plan:
    """`probe` makes so many calls on each side, on every core, and can keep threads apart."""
    if attributes.wants_first_call:
        return Plan(attributes.number or 1, pinned=False)
    wanted, calls = attributes.sample_time or SLOT_SECONDS, attributes.number or 1
    while True:
        probes = [probe(calls, False)]
        while len(probes) < 3 and _elapsed(probes) < 0.004:
            probes.append(probe(calls, False))
        elapsed = max(min(each[side].slot.elapsed for each in probes) for side in probes[0])
        if attributes.number or elapsed >= 0.7 * wanted:
            break
        calls = math.ceil(calls * min(100, wanted / elapsed))
    writes = any(usage.has_written for each in probes for usage in each.values())
    has_helpers = _counts(probes, lambda usage: usage.lasting_threads)
    return Plan(calls, _suits_one_core(probes, lambda: probe(calls, True)), writes, has_helpers)


def _suits_one_core(probes: list[Probes], probe: Callable[[], Probes]) -> bool:
    """One core gives steadier times, but would hide overlap that one side has and the other not.

    So a case with helpers gets it only if they are lasting threads that take turns with the main
    one, as an engine's do, and are seen to do so alike on both sides.
    """
    usages = [usage for each in probes for usage in each.values()]
    if any(usage.has_children for usage in usages) or _counts(probes, lambda u: u.passing_threads):
        return False
    if not _counts(probes, lambda usage: usage.lasting_threads):
        return True
    while len(probes) < _MOST_PROBES:
        overlaps = [_overlaps([each[side] for each in probes]) for side in probes[0]]
        if all(len(own) >= _UNDISTURBED_PROBES for own in overlaps):
            # The clocks of so short a slot now and then show overlap that is not there.
            most = [sorted(own)[-1 - len(own) // 5] for own in overlaps]
            if max(most) - min(most) < _MOST_DIFFERENCE:
                return max(most) <= _MOST_OVERLAP
        if len(probes) >= _UNDISTURBED_PROBES and _elapsed(probes) > _SECONDS_FOR_PROBES:
            break
        probes.append(probe())
    return False


def _counts(probes: Sequence[Probes], seconds: Callable[[Usage], float]) -> bool:
    """Whether some side has it in every probe."""

    def is_much(usage: Usage) -> bool:
        return seconds(usage) > max(_LEAST_SECONDS, _LEAST_SHARE * usage.slot.wall)

    return any(all(is_much(each[side]) for each in probes) for side in probes[0])


def _overlaps(usages: Sequence[Usage]) -> list[float]:
    """Threads that had to wait for a core could not show theirs."""
    undisturbed = (u.slot for u in usages if u.waited_for_cores < _MOST_DIFFERENCE * u.slot.wall)
    return [slot.cpu / slot.wall for slot in undisturbed]


def _elapsed(probes: Sequence[Probes]) -> float:
    return sum(usage.slot.elapsed for each in probes for usage in each.values())
