"""Times one case on two sides in short, alternating slots, so that drift hits both alike."""

import random
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from asvbot.measure.process.worker.messages import Attributes, Slot
from asvbot.measure.sampling.plan import Plan
from asvbot.model import SIDES, Pair, Side
from asvbot.stats.pairs import read_pairs
from asvbot.stats.verdicts import CALLS_FOR_RARE_COSTS, FEWEST_CALLS_FOR_RARE_COSTS

_TURNS_PER_BLOCK = 4
# Turns needed before their spread says how many more to take.
_FIRST_TURNS = 6
_MOST_TURNS = 400
_OVERTIME = 3
# What a search for rare slow calls may take, for its full number of calls and for its fewest.
_SECONDS_FOR_RARE_COSTS, _MOST_SECONDS_FOR_RARE_COSTS = 0.12, 4.0
_NO_WAITS = array("d")
_PAIR_FIELDS = set(Pair.model_fields)

# One slot for each side, in the given order, of so many calls after so many untimed ones.
Turn = Callable[[Sequence[Side], int, int], Mapping[Side, Slot]]


@dataclass(frozen=True, slots=True)
class Effort:
    """Sampling ends at `precision`, or else at `seconds`."""

    precision: float
    seconds: float
    seeks_rare_costs: bool = False


def sample_pair(
    turn: Turn, plan: Plan, attributes: Attributes, effort: Effort, number: int, rng: random.Random
) -> Pair:
    """In blocks that are ABABABAB or its mirror.

    A side that ran twice in a row, as in ABBA, would find the caches warm only the second time.
    """
    turns: list[Mapping[Side, Slot]] = []
    order = list(SIDES)
    spent, next_check, settled = 0.0, 2, False
    while not _is_enough(len(turns), spent, settled, plan, attributes, effort):
        if len(turns) % _TURNS_PER_BLOCK == 0:
            rng.shuffle(order)
        lead_in = _lead_in(plan.calls, rng) if not attributes.number else 0
        turns.append(turn(order, plan.calls, lead_in))
        spent += sum(slot.elapsed for slot in turns[-1].values())
        if len(turns) >= next_check or spent >= effort.seconds:
            settled = _is_settled(_as_pair(turns, plan, number), spent, effort)
            next_check = len(turns) + max(2, len(turns) // 4)
    return _as_pair(turns, plan, number)


def _is_settled(pair: Pair, spent: float, effort: Effort) -> bool:
    """Whether it is precise, or as good as the time allows."""
    if spent >= _OVERTIME * effort.seconds:
        return True
    (reading,) = read_pairs([pair])
    if spent >= effort.seconds:
        # One wild pair would take many more to outweigh.
        return reading.error <= _OVERTIME * effort.precision
    # A few slots can agree by luck, unless they are long ones.
    is_long = len(pair.base) >= (3 if spent > 0.1 else _FIRST_TURNS)
    return is_long and reading.error <= effort.precision


def _lead_in(calls: int, rng: random.Random) -> int:
    """Its length varies, so that a slow call at a fixed period cannot always fall inside it."""
    return rng.randint(1, 1 + calls // 8) + (rng.random() < 0.1) if calls > 1 else 0


def _is_enough(
    turns: int, spent: float, settled: bool, plan: Plan, attributes: Attributes, effort: Effort
) -> bool:
    if attributes.repeat:
        least, most, seconds = attributes.repeat
        if turns < max(1, least) or turns >= most or (seconds and spent / 2 > seconds):
            return turns >= max(1, least)
    elif turns < (4 if spent < 0.25 else 2 if spent < 1 else 1):
        return False
    if effort.seeks_rare_costs:
        calls, fewest = turns * plan.calls, FEWEST_CALLS_FOR_RARE_COSTS
        if calls < CALLS_FOR_RARE_COSTS and spent < _SECONDS_FOR_RARE_COSTS:
            return False
        if calls < fewest and spent / calls * fewest < _MOST_SECONDS_FOR_RARE_COSTS:
            return False
    return settled or turns >= _MOST_TURNS


def _as_pair(turns: Sequence[Mapping[Side, Slot]], plan: Plan, number: int) -> Pair:
    def per_call(totals: Iterable[float]) -> "array[float]":
        return array("d", [float(f"{total / plan.calls:.5g}") for total in totals])

    slots = {side: [turn[side] for turn in turns] for side in SIDES}
    waits = {side: per_call(slot.waited for slot in slots[side]) for side in SIDES}
    has_waits = any(map(any, waits.values()))
    return Pair.model_construct(
        _PAIR_FIELDS,  # A set of its own would take more memory than the samples.
        round=number,
        calls=plan.calls,
        pinned=plan.pinned,
        base=per_call(slot.seconds for slot in slots["base"]),
        head=per_call(slot.seconds for slot in slots["head"]),
        base_waits=waits["base"] if has_waits else _NO_WAITS,
        head_waits=waits["head"] if has_waits else _NO_WAITS,
        cpu_bound=all(any(slot.cpu > 0.97 * slot.wall for slot in own) for own in slots.values()),
    )
