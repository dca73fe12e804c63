"""Times one case on two sides in short, alternating slots, so that drift hits both alike."""

import math
import random
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from asvbot.model import SIDES, Pair, Side
from asvbot.stats.pairs import read_pair

# Much longer, and drift gets between two neighbours; much shorter, and switching sides dominates.
SLOT_SECONDS = 0.0005
# Blocks needed before their spread says how many more to take.
_FIRST_BLOCKS = 8
_MOST_BLOCKS = 400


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
    for pinned in (True, False) * 3:
        sides.pin(pinned)
        for side in SIDES:
            seconds = _quickest(sides, side, calls).seconds
            best[side, pinned] = min(seconds, best.get((side, pinned), math.inf))
    return all(best[side, True] < 1.15 * best[side, False] for side in SIDES)


def sample_pair(
    sides: Sides,
    plan: Plan,
    attributes: Attributes,
    effort: Effort,
    number: int,
    rng: random.Random,
) -> Pair:
    """Samples in blocks of one slot a side. Two blocks make ABBA or BAAB, drawn at random."""
    sides.pin(plan.pinned)
    slots: dict[Side, list[Slot]] = {side: [] for side in SIDES}
    order = list(SIDES)
    spent = 0.0
    next_check = _FIRST_BLOCKS
    precise = False
    blocks = 0
    while not _is_enough(blocks, spent, precise, plan, attributes, effort):
        order = order[::-1] if blocks % 2 else rng.sample(SIDES, 2)
        # Its length varies so that a slow call at a fixed period cannot always fall inside it.
        lead_in = (
            rng.randint(1, 1 + plan.calls // 8) if plan.calls > 3 and not attributes.number else 0
        )
        for side in order:
            slots[side].append(sides.slot(side, plan.calls, lead_in))
            spent += slots[side][-1].elapsed
        blocks += 1
        if blocks == next_check:
            precise = read_pair(_pair(slots, plan, number)).error <= effort.precision
            next_check += max(4, blocks // 4)
    return _pair(slots, plan, number)


def _is_enough(
    blocks: int, spent: float, precise: bool, plan: Plan, attributes: Attributes, effort: Effort
) -> bool:
    if attributes.repeat:
        least, most, seconds = attributes.repeat
        if blocks < max(1, least) or blocks >= most or spent / 2 > (seconds or math.inf):
            return blocks >= max(1, least)
    elif blocks == 0 or (blocks % 2 and spent < 1):
        return False
    if blocks * plan.calls < effort.calls and spent < effort.seconds_for_calls:
        return False
    return precise or spent >= effort.seconds or blocks >= _MOST_BLOCKS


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
