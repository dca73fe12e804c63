"""Rounds of fresh processes, each for the cases still in doubt, until none is or time is up."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from asvbot.measure.process import BudgetSpent
from asvbot.measure.sampling import Effort
from asvbot.measure.trial import Trial
from asvbot.model import Case, Family, Verdict
from asvbot.stats import families
from asvbot.stats.sequential import MOST_PAIRS
from asvbot.stats.verdicts import CALLS_FOR_RARE_COSTS, judge

_SHORTEST_VISIT, _LONGEST_VISIT = 0.025, 0.4
_SECONDS_FOR_RARE_COSTS = 0.12


class Venue(Protocol):
    """Where one environment's trials get their samples."""

    def visit_all(
        self,
        trials: Sequence[Trial],
        effort: Callable[[Trial], Effort],
        number: int,
        deadline: float,
    ) -> Iterator[Trial]: ...


@dataclass(frozen=True)
class Progress:
    round: int
    open_cases: int
    fraction: float
    seconds_left: float


def run_rounds(
    trials: Sequence[Trial],
    venues: Mapping[str, Venue],
    budget: float | None,
    rng: random.Random,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> tuple[list[Case], list[Family]]:
    deadline = time.monotonic() + (budget or math.inf)
    estimate = _Estimate(deadline)
    wanted = list(trials)
    found: list[Family] = []
    out_of_budget = False
    for number in range(MOST_PAIRS):
        estimate.start_round(number, wanted)
        try:
            for group in _groups(wanted, rng):
                venue = venues[group[0].candidate.case.environment]
                effort = partial(_effort, _start_costs(group))
                for _ in venue.visit_all(group, effort, number, deadline):
                    on_progress(estimate.after_visit())
        except BudgetSpent:
            out_of_budget = True
        _judge_all(trials, wanted)
        runnable = [trial for trial in trials if not trial.cannot_run]
        found, needed = families.judge([trial.judgement.member for trial in runnable])
        wanted = [t for i, t in enumerate(runnable) if t.judgement.is_open or i in needed]
        if out_of_budget or not wanted:
            break
    return [trial.result(out_of_budget) for trial in trials], found


def _judge_all(trials: Sequence[Trial], sampled: Sequence[Trial]) -> None:
    """Goes over the undecided again for as long as new alarms lower the bar."""
    while sampled:
        confirmed = sum(trial.judgement.is_alarm for trial in trials)
        for trial in sampled:
            trial.judgement = judge(trial.case, len(trials), confirmed - trial.judgement.is_alarm)
        if sum(trial.judgement.is_alarm for trial in trials) <= confirmed:
            break
        sampled = [trial for trial in trials if trial.judgement.verdict is Verdict.INCONCLUSIVE]


def _groups(trials: Sequence[Trial], rng: random.Random) -> list[list[Trial]]:
    """The trials that may share processes, each group in a new order."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.candidate.case.environment, trial.candidate.case.backend].append(trial)
    return [rng.sample(group, len(group)) for group in groups.values()]


def _start_costs(group: Sequence[Trial]) -> dict[str, float]:
    """By module: what one more pair of processes costs for each case that still needs it."""
    starts = defaultdict(list)
    for trial in group:
        starts[trial.candidate.case.module].append(trial.start_seconds)
    slowest = {module: max(seconds) for module, seconds in starts.items()}
    # Modules that are about as slow to start are most likely waiting for the same import.
    return {
        module: cost / sum(len(starts[other]) for other in starts if slowest[other] >= cost / 2)
        for module, cost in slowest.items()
    }


def _effort(start_costs: Mapping[str, float], trial: Trial) -> Effort:
    judgement, pairs = trial.judgement, len(trial.pairs)
    precision, seconds = trial.candidate.case.threshold / 3, _SHORTEST_VISIT
    if (estimate := judgement.estimate) and pairs > 1:
        # More slots cannot remove the spread between processes, and a large change needs few.
        precision = max(precision, estimate.error * math.sqrt(pairs) / 3, abs(estimate.mean) / 10)
    if judgement.is_open:
        # The more that fresh processes cost, the more it pays to get a precise figure from each.
        share = min(_LONGEST_VISIT, start_costs[trial.candidate.case.module])
        seconds = max(2 * seconds if pairs > 1 else seconds, share)
    thorough = not pairs or judgement.suspects_rare_costs
    return Effort(precision, seconds, CALLS_FOR_RARE_COSTS * thorough, _SECONDS_FOR_RARE_COSTS)


class _Estimate:
    """Time left, from the visits that are sure to come and the pace of the last round or so."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._started = time.monotonic()
        self._marks = [(self._started, 0)]
        self._done = self._left = self._round = self._open = 0

    def start_round(self, number: int, trials: Sequence[Trial]) -> None:
        self._marks = [self._marks[-1], (time.monotonic(), self._done)]
        self._left = sum(trial.judgement.pairs_to_go for trial in trials)
        self._round, self._open = number + 1, len(trials)

    def after_visit(self) -> Progress:
        self._done += 1
        self._left -= 1
        now = time.monotonic()
        since, done_before = self._marks[0]
        left = min(self._left * (now - since) / (self._done - done_before), self._deadline - now)
        spent = now - self._started
        return Progress(self._round, self._open, spent / (spent + max(left, 1e-9)), max(0, left))
