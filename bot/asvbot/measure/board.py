"""Which trials each lane takes next, going by the verdicts so far."""

import heapq
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from asvbot.measure.efforts import QUICK_START
from asvbot.measure.trial import Trial, groups
from asvbot.model import Family, Verdict
from asvbot.stats import families
from asvbot.stats.sequential import MOST_PAIRS
from asvbot.stats.verdicts import judge

# Visits that may prove needless should take no longer than the start that they may save.
_MOST_SPARES = 60


@dataclass(frozen=True, eq=False)
class Round:
    """One pair of fresh processes, and the trials that it serves."""

    number: int
    trials: Sequence[Trial]
    needs_every_lane: bool


class Board:
    def __init__(self, trials: Sequence[Trial], share_of_risk: float) -> None:
        self._trials, self._share_of_risk = trials, share_of_risk
        self._changed = threading.Condition()
        self._running: set[Round] = set()
        self._is_closed = False
        # A resumed run's trials come with pairs.
        self._number = 1 + max((p.round for trial in trials for p in trial.pairs), default=-1)
        self._last_served: dict[object, int] = {}
        self._judge()

    @property
    def is_cut_short(self) -> bool:
        return bool(self._wanted)

    def work_left(self) -> tuple[int, int]:
        """The open trials, and the visits that they are expected to need."""
        wanted = self._wanted
        return len(wanted), sum(trial.judgement.pairs_to_go for trial in wanted)

    def take(self) -> Round | None:
        """Waits until there is a round for one more lane. None once all is decided."""
        with self._changed:
            while self._wanted and not self._is_closed:
                if round_ := self._next_round():
                    self._running.add(round_)
                    self._last_served[round_.trials[0].group] = self._number
                    self._number += 1
                    return round_
                self._changed.wait()
            return None

    def hand_in(self, round_: Round) -> None:
        with self._changed:
            self._running.remove(round_)
            if self._wanted:
                self._judge()
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def settle(self) -> list[Family]:
        """Once the lanes have stopped."""
        if self._wanted:
            self._judge()
        # What a lane added after the last verdict had no part in it.
        for trial in self._trials:
            del trial.pairs[len(trial.judgement.readings) :]
        return self._families

    def _next_round(self) -> Round | None:
        if any(round_.needs_every_lane for round_ in self._running):
            return None
        under_way = Counter(
            trial
            for round_ in self._running
            for trial in round_.trials
            if all(reading.round != round_.number for reading in trial.judgement.readings)
        )
        offers = []
        for group in groups(self._wanted):
            needed, spare = _needed_and_spare(group, under_way)
            if needed or spare:
                turn = not needed, self._last_served.get(group[0].group, -1)
                offers.append((turn, Round(self._number, needed or spare, _is_solitary(group))))
        if not offers:
            return None
        _, round_ = min(offers, key=lambda offer: offer[0])
        # No other round starts meanwhile, or a budget could run out before this one's turn.
        return None if round_.needs_every_lane and self._running else round_

    def _judge(self) -> None:
        trials, share = self._trials, self._share_of_risk
        sampled = [t for t in trials if len(t.pairs) > len(t.judgement.readings)]
        _judge_cases(trials, sampled, round(len(trials) / share))
        runnable = [trial for trial in trials if not trial.cannot_run]
        self._families, needed = families.judge([t.judgement.member for t in runnable], share)
        wanted = (t for at, t in enumerate(runnable) if t.judgement.is_open or at in needed)
        self._wanted = [trial for trial in wanted if len(trial.judgement.readings) < MOST_PAIRS]


def _is_solitary(group: Sequence[Trial]) -> bool:
    return any(trial.is_heavy for trial in group) or not any(t.shares_machine for t in group)


def _needed_and_spare(
    group: Sequence[Trial], under_way: Counter[Trial]
) -> tuple[list[Trial], list[Trial]]:
    """A round that is called for, if any, and one that beats leaving the lane idle."""
    needed, spare = [], []
    for trial in group:
        if trial.wants_more_than(under_way[trial]):
            needed.append(trial)
        elif trial.shares_machine and len(trial.pairs) + under_way[trial] < MOST_PAIRS:
            spare.append(trial)
    if len(spare) > _MOST_SPARES:
        spare = heapq.nlargest(_MOST_SPARES, spare, key=lambda trial: len(trial.judgement.readings))
    slowest = max((trial.start_seconds for trial in needed), default=0)
    riders = [trial for trial in spare if trial.start_seconds < max(QUICK_START, 2 * slowest)]
    return needed and needed + riders, spare


def _judge_cases(trials: Sequence[Trial], sampled: Sequence[Trial], cases_in_run: int) -> None:
    """Goes over the undecided again for as long as new alarms lower the bar."""
    while sampled:
        confirmed = sum(trial.judgement.verdict.is_alarm for trial in trials)
        for trial in sampled:
            others = confirmed - trial.judgement.verdict.is_alarm
            trial.judgement = judge(trial.case, cases_in_run, others, trial.judgement.readings)
        if sum(trial.judgement.verdict.is_alarm for trial in trials) <= confirmed:
            break
        sampled = [trial for trial in trials if trial.judgement.verdict is Verdict.INCONCLUSIVE]
