"""Times one case on two sides in short, alternating slots, so that drift hits both alike."""

import math
import random
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from asvbot.model import SIDES, Pair, Side
from asvbot.stats.pairs import read_pairs

_TURNS_PER_BLOCK = 4
# Turns needed before their spread says how many more to take.
_FIRST_TURNS = 6
_MOST_TURNS = 400
_OVERTIME = 3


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
    has_own_timer: bool = False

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
    # Totals that run this far ahead of the typical call point to a rare slow one.
    rare_cost: float = math.inf


@dataclass(frozen=True)
class Plan:
    """What the first pair of processes learns about a case, for the later ones."""

    calls: int
    pinned: bool
    cpu_bound: bool = False
    slot_seconds: float = 0.0
    # How many times longer a call takes in slices, once they have been found to suit the case.
    slowing: float | None = None
    refusals: int = 0


def whole_slots(
    sides: Sides, plan: Plan, attributes: Attributes, effort: Effort, rng: random.Random
) -> dict[Side, list[Slot]]:
    """Samples in turns of one slot a side, and in blocks that are ABABABAB or its mirror.

    A side that ran twice in a row, as in ABBA, would find the caches warm only the second time.
    """
    sides.pin(plan.pinned)
    slots: dict[Side, list[Slot]] = {side: [] for side in SIDES}
    order = list(SIDES)
    spent, turns, next_check, settled = 0.0, 0, 2, False
    while not _is_enough(turns, spent, settled, plan, attributes, effort):
        if turns % _TURNS_PER_BLOCK == 0:
            rng.shuffle(order)
        lead_in = _lead_in(plan.calls, rng) if not attributes.number else 0
        for side in order:
            slots[side].append(sides.slot(side, plan.calls, lead_in))
            spent += slots[side][-1].elapsed
        turns += 1
        if turns >= next_check or spent >= effort.seconds:
            settled = is_settled(slots, spent, effort)
            next_check = turns + max(2, turns // 4)
    return slots


def is_settled(slots: Mapping[Side, Sequence[Slot]], spent: float, effort: Effort) -> bool:
    """Whether they are precise, or as good as the time allows."""
    if spent >= _OVERTIME * effort.seconds:
        return True
    (reading,) = read_pairs([as_pair(slots, Plan(1, pinned=False), 0)])
    if spent >= effort.seconds:
        # One wild pair would take many more to outweigh.
        return reading.error <= _OVERTIME * effort.precision
    # A few slots can agree by luck, unless they are long ones.
    is_long = len(slots["base"]) >= (3 if spent > 0.1 else _FIRST_TURNS)
    return is_long and reading.error <= effort.precision


def _lead_in(calls: int, rng: random.Random) -> int:
    """Its length varies, so that a slow call at a fixed period cannot always fall inside it."""
    return rng.randint(1, 1 + calls // 8) + (rng.random() < 0.1) if calls > 1 else 0


def _is_enough(
    turns: int, spent: float, settled: bool, plan: Plan, attributes: Attributes, effort: Effort
) -> bool:
    if attributes.repeat:
        least, most, seconds = attributes.repeat
        if turns < max(1, least) or turns >= most or spent / 2 > (seconds or math.inf):
            return turns >= max(1, least)
    elif turns < (4 if spent < 0.25 else 2 if spent < 1 or effort.calls else 1):
        return False
    if turns * plan.calls < effort.calls and spent < effort.seconds_for_calls:
        return False
    return settled or turns >= _MOST_TURNS


def is_cpu_bound(slots: Mapping[Side, Sequence[Slot]]) -> bool:
    """Whether each side had a slot with the CPU to itself throughout."""
    return all(any(slot.cpu > 0.97 * slot.seconds for slot in own) for own in slots.values())


def as_pair(slots: Mapping[Side, Sequence[Slot]], plan: Plan, number: int) -> Pair:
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
        cpu_bound=is_cpu_bound(slots),
    )
