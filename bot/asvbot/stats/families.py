"""Finds a shift that is too small for any one case, but that many cases share."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from asvbot.model import Case, Family, Verdict
from asvbot.stats import sequential
from asvbot.stats.pairs import Reading
from asvbot.stats.sequential import Series

_FEWEST_MEMBERS = 5
_SHARE_OF_THRESHOLD = 0.5

_Key = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Member:
    environment: str
    backend: str
    module: str
    threshold: float
    change_by_round: dict[int, float]

    @classmethod
    def of(cls, case: Case, readings: Sequence[Reading]) -> "Member":
        rounds = itertools.groupby(readings, lambda reading: reading.round)
        changes = {n: statistics.fmean(each.typical for each in own) for n, own in rounds}
        return cls(case.environment, case.backend, case.module, case.threshold, changes)


def judge(
    members: Sequence[Member | None], share_of_risk: float = 1.0
) -> tuple[list[Family], set[int], set[int]]:
    """The families worth a word; the members that need another round; and those in an alarm."""
    groups: dict[_Key, dict[int, Member]] = defaultdict(dict)
    for position, member in enumerate(members):
        if member:
            for module in ("", member.module):
                groups[member.environment, member.backend, module][position] = member
    groups = {key: group for key, group in groups.items() if len(group) >= _FEWEST_MEMBERS}
    found: dict[_Key, Family] = {}
    needed: set[int] = set()
    alarming: set[int] = set()
    for key, group in sorted(groups.items()):
        environment, backend, module = key
        series = _series(list(group.values()))
        if len(series.changes) < sequential.FEWEST_ROUNDS:
            continue
        threshold = _SHARE_OF_THRESHOLD * statistics.median(m.threshold for m in group.values())
        risk = sequential.FALSE_ALARM_RATE * sequential.FAMILY_SHARE * share_of_risk / len(groups)
        now = series.estimate
        whole = found.get((environment, backend, ""))
        if (
            whole
            and whole.verdict is not Verdict.INCONCLUSIVE
            and (whole.ratio > 1) == (now.mean > 0)
        ):
            continue  # The finding for the whole suite says it already.
        if series.is_alarming(threshold, risk):
            verdict = Verdict.SLOWER if now.mean > 0 else Verdict.FASTER
            alarming |= group.keys()
        elif _is_in_doubt(list(group.values()), series, threshold, risk):
            verdict = Verdict.INCONCLUSIVE
            needed |= group.keys()
        else:
            continue
        found[key] = Family(
            module=module,
            backend=backend,
            environment=environment,
            cases=len(group),
            verdict=verdict,
            ratio=now.ratio,
            interval=now.interval,
        )
    return list(found.values()), needed, alarming


def _is_in_doubt(members: Sequence[Member], series: Series, threshold: float, risk: float) -> bool:
    """Where most members are past their own threshold, their own rows will tell the story."""
    past = sum(
        abs(statistics.median(member.change_by_round.values())) > math.log1p(member.threshold)
        for member in members
    )
    shifted = abs(series.estimate.mean) > math.log1p(threshold)
    return shifted and 2 * past < len(members) and not series.is_hopeless(threshold, risk)


def _series(members: Sequence[Member]) -> Series:
    """One number a round, because cases that share a process also share its bias.

    It is the median, so that a few large changes do not pass for a common one.
    """
    by_round = defaultdict(list)
    for member in members:
        for number, change in member.change_by_round.items():
            by_round[number].append(change)
    # Rounds with only the doubtful cases in them say nothing of the family.
    whole = [
        changes for _, changes in sorted(by_round.items()) if len(changes) > 0.9 * len(members)
    ]
    return Series([statistics.median(changes) for changes in whole], [0.0] * len(whole))
