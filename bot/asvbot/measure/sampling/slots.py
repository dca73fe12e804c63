"""Times one case on two sides in short, alternating slots, so that drift hits both alike."""

import math
import operator
import random
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from asvbot.measure.process.worker.messages import Attributes, Slot
from asvbot.measure.sampling.pacing import Pacing
from asvbot.model import SIDES, Pair, SideName
from asvbot.stats.pairs import read_pairs, values
from asvbot.stats.trimming import trimmed_mean
from asvbot.stats.verdicts import CALLS_FOR_RARE_COSTS, FEWEST_CALLS_FOR_RARE_COSTS

_TURNS_PER_BLOCK = 4
# Turns needed before their spread says how many more to take.
_FIRST_TURNS, _TURNS_TO_TRIM = 6, 10
_MOST_TURNS = 400
_OVERTIME, _MOST_OVERTIME_SECONDS = 3, 0.4
# What a search for rare slow calls may take, for its full number of calls and for its fewest.
_SECONDS_FOR_RARE_COSTS, _MOST_SECONDS_FOR_RARE_COSTS = 0.12, 4.0
_NO_WAITS = array("d")
_PAIR_FIELDS = set(Pair.model_fields)

# One slot for each side, in the given order, of so many calls after so many untimed ones.
Turn = Callable[[Sequence[SideName], int, int], Mapping[SideName, Slot]]


@dataclass(frozen=True, slots=True)
class Effort:
    """Sampling ends at `precision`, or else at `seconds`."""

    precision: float
    seconds: float
    seeks_rare_costs: bool = False


def sample_pair(
    turn: Turn,
    pacing: Pacing,
    attributes: Attributes,
    effort: Effort,
    number: int,
    rng: random.Random,
) -> Pair:
    """In blocks that are ABABABAB or its mirror.

    A side that ran twice in a row, as in ABBA, would find the caches warm only the second time.
    """
    samples, order = _Samples(pacing, number), list(SIDES)
    turns, spent, next_check, settled = 0, 0.0, 2, False
    while not _is_enough(turns, spent, settled, pacing, attributes, effort):
        if turns % _TURNS_PER_BLOCK == 0:
            rng.shuffle(order)
        lead_in = max(pacing.lead_in, _lead_in(pacing.calls, rng)) if not attributes.number else 0
        for side, slot in turn(order, pacing.calls, lead_in).items():
            samples.add(side, slot)
            spent += slot.elapsed
        turns += 1
        if turns >= next_check or spent >= effort.seconds:
            settled = _is_settled(samples.as_pair(), spent, effort)
            next_check = turns + max(2, turns // 4)
    return samples.as_pair()


def _is_settled(pair: Pair, spent: float, effort: Effort) -> bool:
    """Whether it is precise, or as good as the time allows."""
    if spent >= max(_OVERTIME * effort.seconds, _MOST_OVERTIME_SECONDS):
        return True
    (reading,) = read_pairs([pair])
    if spent >= effort.seconds:
        # One wild pair would take many more to outweigh.
        return max(reading.error, _error_of_few(pair)) <= _OVERTIME * effort.precision
    # A few slots can agree by luck, unless they are long ones.
    is_long = len(pair.base) >= (3 if spent > 0.1 else _FIRST_TURNS)
    return is_long and reading.error <= effort.precision


def _error_of_few(pair: Pair) -> float:
    """The two or three slots that trimming leaves can agree by luck."""
    base, head = values(pair, pair.cpu_bound)
    if not 1 < len(base) < _TURNS_TO_TRIM or min(*base, *head) <= 0:
        return 0.0
    return trimmed_mean(map(math.log, map(operator.truediv, head, base)), cut=0)[1]


def _lead_in(calls: int, rng: random.Random) -> int:
    """Its length varies, so that a slow call at a fixed period cannot always fall inside it."""
    return rng.randint(1, 1 + calls // 8) + (rng.random() < 0.1) if calls > 1 else 0


def _is_enough(
    turns: int, spent: float, settled: bool, pacing: Pacing, attributes: Attributes, effort: Effort
) -> bool:
    if attributes.repeat:
        least, most, seconds = attributes.repeat
        if turns < max(1, least) or turns >= most or (seconds and spent / 2 > seconds):
            return turns >= max(1, least)
    elif turns < (1 if pacing.at_once or spent > 1 else 2 if spent > 0.25 else 4):
        return False
    if effort.seeks_rare_costs:
        calls, fewest = turns * pacing.calls, FEWEST_CALLS_FOR_RARE_COSTS
        if calls < CALLS_FOR_RARE_COSTS and spent < _SECONDS_FOR_RARE_COSTS:
            return False
        if calls < fewest and spent / calls * fewest < _MOST_SECONDS_FOR_RARE_COSTS:
            return False
    return settled or turns >= _MOST_TURNS


class _Samples:
    """Seconds for each call, to the five digits that a report keeps."""

    def __init__(self, pacing: Pacing, number: int) -> None:
        self._pacing, self._number = pacing, number
        self._seconds = {side: array("d") for side in SIDES}
        self._waits = {side: array("d") for side in SIDES}
        self._cpu_bound: set[SideName] = set()

    def add(self, side: SideName, slot: Slot) -> None:
        for kept, total in ((self._seconds, slot.seconds), (self._waits, slot.waited)):
            kept[side].append(float(f"{total / self._pacing.calls:.5g}"))
        if slot.cpu > 0.97 * slot.wall:
            self._cpu_bound.add(side)

    def as_pair(self) -> Pair:
        has_waits = any(map(any, self._waits.values()))
        return Pair.model_construct(
            _PAIR_FIELDS,  # A set of its own would take more memory than the samples.
            round=self._number,
            calls=self._pacing.calls,
            pinned=self._pacing.pinned,
            base=self._seconds["base"][:],
            head=self._seconds["head"][:],
            base_waits=self._waits["base"][:] if has_waits else _NO_WAITS,
            head_waits=self._waits["head"][:] if has_waits else _NO_WAITS,
            cpu_bound=len(self._cpu_bound) == len(SIDES),
        )
