"""From both sides' stacks, in several pairs of processes, to the functions that gained the time."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from asvbot.model import SIDES, SideName
from asvbot.stats.sequential import Estimate

# The chance of naming any function whose time has not changed.
_RISK = 0.02
_LEAST_SHARE, _MOST_NAMED = 0.2, 3
_MOST = 2 / 3


class Role(Enum):
    PROJECT = auto()
    OTHER = auto()
    # A library with no symbols, or threads that could not be sampled.
    UNNAMED = auto()


@dataclass(frozen=True)
class Function:
    name: str
    # In the repository.
    path: str = ""
    role: Role = Role.OTHER


# Outermost first.
Stack = tuple[Function, ...]


@dataclass(frozen=True)
class Sampled:
    """One process. A call on base takes the time 1."""

    times: Mapping[Stack, float]
    samples: float


Pairs = Sequence[Mapping[SideName, Sampled]]


@dataclass(frozen=True)
class Blame:
    function: Function
    # Its time on base, and its part of the slowdown.
    base: float
    share: float
    callee: Function | None


@dataclass(frozen=True)
class Attribution:
    blamed: Sequence[Blame] = ()
    # It is certain that no function has half of the slowdown.
    is_spread: bool = False
    relieved: Function | None = None


def reconcile(
    fine: Pairs, spied: Pairs, changed: Collection[Function], slowdown: float
) -> Attribution:
    """`fine` is far more precise, but may have a function's time in its caller.

    So it may name only what has changed, or a thread with no named caller, and only if `spied`
    does not speak against that.
    """
    precise = attribute(fine, changed, slowdown)
    true = attribute(spied, changed, slowdown) if len(spied) > 1 else Attribution()
    gains = _gains(spied, _owners(spied, changed, ())) if len(spied) > 1 else {}
    whole = _whole(fine, slowdown)

    def holds(blame: Blame) -> bool:
        gain = gains.get(blame.function)
        is_refuted = gain and gain.mean + gain.reach(0.1) < blame.share * whole / 2
        return (blame.function in changed or blame.function.role is Role.UNNAMED) and not is_refuted

    blamed = [blame for blame in precise.blamed if holds(blame)]
    if true.blamed and sum(blame.share for blame in blamed) < _MOST:
        return true
    return replace(precise, blamed=blamed, relieved=precise.relieved if blamed else None)


def attribute(pairs: Pairs, changed: Collection[Function], slowdown: float) -> Attribution:
    """`slowdown` is the verdict's, as a fraction."""
    whole = _whole(pairs, slowdown)
    if _gain(pairs, lambda stack: True).mean < whole / 3:
        return Attribution()
    owners = _owners(pairs, changed, ())
    gains = _gains(pairs, owners)
    if _relieved(gains, whole):
        # Work that has moved to a new function, or a new name, is no loss. It stays its caller's.
        before, after = (functions_in(pairs, [side]) for side in SIDES)
        one_sided = {each for each in before ^ after if each.role is Role.PROJECT}
        owners = _owners(pairs, changed, one_sided)
        gains = _gains(pairs, owners)

    def risk(function: Function) -> float:
        """Half of it is for the few that head has changed."""
        return _RISK / sum((other in changed) == (function in changed) for other in gains)

    sure = [
        f for f, gain in gains.items() if gain.mean > max(gain.reach(risk(f)), _LEAST_SHARE * whole)
    ]
    named = sorted(sure, key=lambda function: -gains[function].mean)[:_MOST_NAMED]
    total = max(whole, sum(gains[function].mean for function in named))
    blamed = []
    for function in named:
        own = {stack for stack, owner in owners.items() if owner == function}
        base = statistics.fmean(_time(pair["base"], own.__contains__) for pair in pairs)
        share = gains[function].mean / total
        blamed.append(Blame(function, base, share, _callee(pairs, function, own)))
    if blamed:
        return Attribution(blamed, relieved=_relieved(gains, 2 * whole))
    # Time that no function owns may as well be in one.
    highest = max((gain.mean + gain.reach(0.1) for gain in gains.values()), default=math.inf)
    return Attribution(is_spread=highest < whole / 2 < sum(gain.mean for gain in gains.values()))


def functions_in(pairs: Pairs, sides: Iterable[SideName] = SIDES) -> set[Function]:
    times = (pair[side].times for side in sides for pair in pairs)
    return {function for each in times for stack in each if each[stack] for function in stack}


def _whole(pairs: Pairs, slowdown: float) -> float:
    """What the profile saw, if that is about the verdict's, which may include waits for a core."""
    seen = _gain(pairs, lambda stack: True).mean
    return seen if 1 + seen > (1 + slowdown) ** _MOST else slowdown


def _owners(
    pairs: Pairs, changed: Collection[Function], passed_over: Collection[Function]
) -> dict[Stack, Function]:
    """The innermost changed function; or else the project's innermost; or else the innermost."""

    def rank(function: Function) -> tuple[bool, ...]:
        is_named = function.role is not Role.UNNAMED
        return (
            function not in passed_over,
            function in changed,
            function.role is Role.PROJECT,
            is_named,
        )

    stacks = {stack for pair in pairs for each in pair.values() for stack in each.times}
    return {stack: max(reversed(stack), key=rank) for stack in stacks if stack}


def _gains(pairs: Pairs, owners: Mapping[Stack, Function]) -> dict[Function, Estimate]:
    """Of those with a hundredth of the time, somewhere."""
    totals: dict[tuple[int, SideName], dict[Stack, float]] = defaultdict(lambda: defaultdict(float))
    for number, pair in enumerate(pairs):
        for side, sampled in pair.items():
            for stack, time in sampled.times.items():
                totals[number, side][(owners[stack],) if stack else ()] += time
    flat = [
        {side: replace(pair[side], times=totals[number, side]) for side in SIDES}
        for number, pair in enumerate(pairs)
    ]
    large = {s for times in totals.values() for s, time in times.items() if s and time > 0.01}
    return {stack[0]: _gain(flat, stack.__eq__) for stack in large}


def _gain(pairs: Pairs, counts: Callable[[Stack], bool]) -> Estimate:
    """Its error is from the spread between pairs, but no less than chance gives so few samples."""
    gains, chance = [], 0.0
    for pair in pairs:
        times = {side: _time(pair[side], counts) for side in SIDES}
        gains.append(times["head"] - times["base"])
        for side, time in times.items():
            rest = sum(pair[side].times.values()) - time
            chance += max(0, time * rest) / max(1, pair[side].samples) / len(pairs)
    spread = statistics.variance(gains) if len(gains) > 1 else math.inf
    return Estimate(
        statistics.fmean(gains), math.sqrt(max(spread, chance) / len(gains)), len(gains) - 1
    )


def _time(sampled: Sampled, counts: Callable[[Stack], bool]) -> float:
    return sum(time for stack, time in sampled.times.items() if counts(stack))


def _relieved(gains: Mapping[Function, Estimate], whole: float) -> Function | None:
    losers = (f for f, gain in gains.items() if -gain.mean > max(gain.reach(0.1), whole / 4))
    return min(losers, key=lambda function: gains[function].mean, default=None)


def _callee(pairs: Pairs, owner: Function, stacks: Collection[Stack]) -> Function | None:
    """The innermost one that has most of the owner's gain."""
    below: dict[Function, set[Stack]] = defaultdict(set)
    for stack in stacks:
        for function in stack[len(stack) - stack[::-1].index(owner) :]:
            below[function].add(stack)
    least = _MOST * _gain(pairs, stacks.__contains__).mean
    head: dict[Stack, float] = defaultdict(float)
    for pair in pairs:
        for stack, time in pair["head"].times.items():
            head[stack] += time / len(pairs)
    times = {function: sum(map(head.__getitem__, own)) for function, own in below.items()}

    def order(function: Function) -> tuple[float, int]:
        return round(times[function], 6), -max(stack.index(function) for stack in below[function])

    for function in sorted((each for each in below if times[each] > least), key=order):
        gain = _gain(pairs, below[function].__contains__)
        if gain.mean > max(least, gain.reach(_RISK)):
            return function
    return None
