"""Finds how many calls fill a slot of a case, and whether one core is enough for it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from asvbot.measure.process.worker.messages import Attributes, Placement, Slot, Usage
from asvbot.model import SideName

# Much longer, and drift gets between two neighbours; much shorter, and switching sides dominates.
SLOT_SECONDS = 0.0007
# After a switch, MXNet's first call takes 0.1 ms longer, which would water a slowdown down.
_SLOT_SECONDS_WITH_HELPERS = 0.002
# Other threads count from this share of the calls' time, and from what it takes to wake them.
_LEAST_SHARE, _LEAST_SECONDS = 0.01, 3e-5
# CPU time over wall time: how high it may be for one core to do, and how far apart on the sides.
_MOST_OVERLAP, _MOST_DIFFERENCE = 1.25, 0.04
_UNDISTURBED_PROBES, _MOST_PROBES, _SECONDS_FOR_PROBES = 3, 40, 0.6
_SHORT_PROBE = 0.05
# After a switch, the first call of an OpenMP pool can take 3 ms in place of 0.05.
_CALLS_TO_WAKE = 2
# A thread that spins on a shared core wastes a time slice, which is longer than this.
_LEAST_SPIN = 0.0005
# The kernel switches between two processes several times in a call of this length.
LONG_CALL = 0.025

Probes = Mapping[SideName, Usage]


class Probe(Protocol):
    def __call__(self, calls: int, placement: Placement, lead_in: int = 0) -> Probes:
        """So many calls on each side, after so many untimed ones."""


@dataclass(frozen=True, slots=True)
class Pacing:
    """What the first pair of processes learns about a case, for the later ones."""

    calls: int
    pinned: bool
    # It may then use a file or a socket that another case does too.
    writes: bool = False
    has_helpers: bool = False
    # Both sides make their call together on one core, and the kernel switches between them.
    at_once: bool = False
    # The fewest untimed calls before a slot.
    lead_in: int = 0

    def overlooks(self, slots: Sequence[Slot]) -> bool:
        """Whether one side's slots had helpers that the probes missed, as only some calls do."""
        helpers = sum(slot.helpers for slot in slots if slot.helpers > _LEAST_SECONDS)
        is_much = helpers > _LEAST_SHARE * sum(slot.elapsed for slot in slots)
        return self.pinned and not self.has_helpers and is_much


AT_ONCE = Pacing(1, pinned=True, at_once=True)
# The fork that makes the call would pass for a helper.
IN_FORKS = Pacing(1, pinned=True, has_helpers=True)
# One core has turned out too few. What was measured on it says nothing of how many calls fit.
NEEDS_EVERY_CORE = Pacing(0, pinned=False, has_helpers=True)


def can_run_at_once(usage: Usage) -> bool:
    return usage.only_computes and usage.slot.cpu > LONG_CALL


def find_pacing(probe: Probe, attributes: Attributes, may_pin: bool = True) -> Pacing:
    if attributes.wants_first_call:
        return Pacing(attributes.number or 1, pinned=False)
    calls, probes = _fill_slot(lambda calls: probe(calls, "free"), attributes, SLOT_SECONDS)
    if may_pin and calls == 1 and all(can_run_at_once(each) for each in probes[-1].values()):
        return AT_ONCE
    writes = any(usage.has_written for each in probes for usage in each.values())
    has_helpers = not may_pin or _counts(probes, lambda usage: usage.lasting_threads)
    is_short = _elapsed(probes[:1]) < _SHORT_PROBE
    # Left free, a thread tends to get the core that woke it, where it cannot overlap.
    pinned = may_pin and _suits_one_core(probes, lambda: probe(calls, "apart"))
    has_pool = is_short and any(usage.has_threads for usage in probes[-1].values())
    lead_in = _CALLS_TO_WAKE * (has_pool and not attributes.number)
    if pinned and has_pool and _spins(probe, attributes.number or 1, lead_in):
        pinned, has_helpers = False, True
    if is_short:
        # First calls, and waking another core, may have made the calls seem long.
        seconds = _SLOT_SECONDS_WITH_HELPERS if has_helpers else SLOT_SECONDS

        def as_timed(calls: int) -> Probes:
            return probe(calls, "together") if pinned else probe(calls, "free", lead_in)

        calls, _ = _fill_slot(as_timed, attributes, seconds, calls)
    return Pacing(calls, pinned, writes, has_helpers, lead_in=0 if pinned else lead_in)


def _spins(probe: Probe, calls: int, lead_in: int) -> bool:
    """Whether its threads busy-wait for each other on one core, as OpenMP's do.

    A short call's overlap does not show: Linux adds up another core's time only at a tick.
    """
    together = probe(calls, "together")
    sides = [side for side, usage in together.items() if usage.lasting_threads > _LEAST_SPIN]
    if not sides:
        return False
    free = (probe(calls, "free", lead_in) for _ in range(_UNDISTURBED_PROBES))
    return any(together[s].slot.cpu > 2 * each[s].slot.wall for each in free for s in sides)


def _fill_slot(
    probe: Callable[[int], Probes], attributes: Attributes, seconds: float, calls: int = 1
) -> tuple[int, list[Probes]]:
    """How many calls that takes, from `calls` up, and the probes of so many."""
    wanted, calls = attributes.sample_time or seconds, attributes.number or calls
    while True:
        probes = [probe(calls)]
        while len(probes) < 3 and _elapsed(probes) < 0.004:
            probes.append(probe(calls))
        elapsed = max(min(each[side].slot.elapsed for each in probes) for side in probes[0])
        if attributes.number or elapsed >= 0.7 * wanted:
            return calls, probes
        calls = math.ceil(calls * min(100, wanted / elapsed))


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
