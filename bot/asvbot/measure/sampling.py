"""Times one case on two sides in short, alternating slots, so that drift hits both alike."""

import math
import random
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from asvbot.model import SIDES, Pair, Side
from asvbot.stats.pairs import read_pairs

# Much longer, and drift gets between two neighbours; much shorter, and switching sides dominates.
SLOT_SECONDS = 0.0007
_TURNS_PER_BLOCK = 4
# Turns needed before their spread says how many more to take.
_FIRST_TURNS = 6
_MOST_TURNS = 400
_MOST_PIN_TRIALS = 12


class Slot(NamedTuple):
    """Totals over the calls of one slot. `elapsed` includes `setup` and the lead-in."""

    seconds: float
    waited: float
    cpu: float
    own_cpu: float
    elapsed: float


class Sides(Protocol):
    """One case, open in two processes."""

    def slot(self, side: Side, calls: int, lead_in: int = 0) -> Slot: ...

    def pin(self, pinned: bool) -> None: ...


@dataclass(frozen=True)
class Attributes:
    """What a benchmark asks of its timing. None leaves the choice to us."""

    number: int | None = None
    repeat: tuple[int, int, float | None] | None = None
    warmup_time: float | None = None
    sample_time: float | None = None

    @property
    def wants_first_call(self) -> bool:
        """asv then makes no call outside the samples."""
        return self.warmup_time == 0 and self.number is not None


@dataclass(frozen=True)
class Effort:
    """Sampling ends at `precision`, or else at `seconds`, but not before `calls` on each side."""

    precision: float
    seconds: float
    calls: int = 0
    seconds_for_calls: float = 0.0


@dataclass(frozen=True)
class Plan:
    """What the first pair of processes learns about a case, for the later ones."""

    calls: int
    pinned: bool


def make_plan(sides: Sides, attributes: Attributes) -> Plan:
    if attributes.wants_first_call:
        return Plan(attributes.number or 1, pinned=False)
    wanted = attributes.sample_time or SLOT_SECONDS
    calls = attributes.number or 1
    while True:
        slots = {side: _quickest(sides, side, calls) for side in SIDES}
        elapsed = max(slot.elapsed for slot in slots.values())
        if attributes.number or elapsed >= 0.7 * wanted:
            return Plan(calls, _suits_one_core(sides, calls, slots))
        calls = math.ceil(calls * min(100, wanted / elapsed))


def _quickest(sides: Sides, side: Side, calls: int) -> Slot:
    slots = [sides.slot(side, calls)]
    while len(slots) < 3 and sum(slot.elapsed for slot in slots) < 0.005:
        slots.append(sides.slot(side, calls))
    return min(slots, key=lambda slot: slot.elapsed)


def _suits_one_core(sides: Sides, calls: int, slots: Mapping[Side, Slot]) -> bool:
    """One core gives steadier times, but would hide what a case gains or loses from threads."""
    if all(slot.own_cpu > 0.9 * max(slot.seconds, slot.cpu) for slot in slots.values()):
        return True
    best: dict[tuple[Side, bool], float] = {}
    for attempt in range(1, _MOST_PIN_TRIALS + 1):
        for pinned in (False, True):
            sides.pin(pinned)
            for side in SIDES:
                slot = _quickest(sides, side, calls)
                if slot.cpu > 1.25 * slot.seconds:  # Its threads ran at the same time.
                    return False
                seconds = slot.seconds - slot.waited
                best[side, pinned] = min(seconds, best.get((side, pinned), math.inf))
        # Child processes do not show in the CPU time. A busy spell can look like them for a while.
        if attempt >= 3 and all(best[side, True] < 1.5 * best[side, False] for side in SIDES):
            return True
    return False


def sample_pair(
    sides: Sides,
    plan: Plan,
    attributes: Attributes,
    effort: Effort,
    number: int,
    rng: random.Random,
) -> Pair:
    """Samples in turns of one slot a side, and in blocks that are ABABABAB or its mirror.

    A side that ran twice in a row, as in ABBA, would find the caches warm only the second time.
    """
    sides.pin(plan.pinned)
    slots: dict[Side, list[Slot]] = {side: [] for side in SIDES}
    order = list(SIDES)
    spent, turns, next_check, precise = 0.0, 0, 2, False
    while not _is_enough(turns, spent, precise, plan, attributes, effort):
        if turns % _TURNS_PER_BLOCK == 0:
            rng.shuffle(order)
        lead_in = _lead_in(plan.calls, rng) if not attributes.number else 0
        for side in order:
            slots[side].append(sides.slot(side, plan.calls, lead_in))
            spent += slots[side][-1].elapsed
        turns += 1
        if turns == next_check:
            (reading,) = read_pairs([_pair(slots, plan, number)])
            # A few slots can agree by luck, unless they are long ones.
            precise = reading.error <= effort.precision and (turns >= _FIRST_TURNS or spent > 0.1)
            next_check += max(2, turns // 4)
    return _pair(slots, plan, number)


def _lead_in(calls: int, rng: random.Random) -> int:
    """Its length varies, so that a slow call at a fixed period cannot always fall inside it."""
    return rng.randint(1, 1 + calls // 8) + (rng.random() < 0.1) if calls > 1 else 0


def _is_enough(
    turns: int, spent: float, precise: bool, plan: Plan, attributes: Attributes, effort: Effort
) -> bool:
    if attributes.repeat:
        least, most, seconds = attributes.repeat
        if turns < max(1, least) or turns >= most or spent / 2 > (seconds or math.inf):
            return turns >= max(1, least)
    elif turns < 4 and spent < 1 and not precise:
        return False
    if turns * plan.calls < effort.calls and spent < effort.seconds_for_calls:
        return False
    return precise or spent >= effort.seconds or turns >= _MOST_TURNS


def _pair(slots: Mapping[Side, list[Slot]], plan: Plan, number: int) -> Pair:
    def per_call(totals: Iterable[float]) -> "array[float]":
        return array("d", (float(f"{total / plan.calls:.5g}") for total in totals))

    waits = {side: per_call(slot.waited for slot in slots[side]) for side in SIDES}
    if not any(map(any, waits.values())):
        waits = {side: array("d") for side in SIDES}
    return Pair.model_construct(
        round=number,
        calls=plan.calls,
        pinned=plan.pinned,
        base=per_call(slot.seconds for slot in slots["base"]),
        head=per_call(slot.seconds for slot in slots["head"]),
        base_waits=waits["base"],
        head_waits=waits["head"],
        cpu_bound=all(any(s.cpu > 0.97 * s.seconds for s in slots[side]) for side in SIDES),
    )
