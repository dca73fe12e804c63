"""Rounds of fresh processes, each for the cases still in doubt, until none is or time is up."""

import bisect
import itertools
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Protocol

from asvbot.measure.process import BudgetSpent
from asvbot.measure.progress import Estimate, Progress
from asvbot.measure.sampling import Effort
from asvbot.measure.trial import Trial
from asvbot.model import Case, Family, Verdict
from asvbot.stats import families
from asvbot.stats.sequential import MOST_PAIRS
from asvbot.stats.verdicts import CALLS_FOR_RARE_COSTS, judge

_SHORTEST_VISIT, _LONGEST_VISIT = 0.025, 0.4
_SECONDS_FOR_RARE_COSTS = 0.12


class Venue(Protocol):
    """Where one environment's trials get their samples, in one lane."""

    def visit_all(
        self,
        trials: Sequence[Trial],
        effort: Callable[[Trial], Effort],
        number: int,
        deadline: float,
    ) -> Iterator[Trial]: ...

    def abandon(self) -> None:
        """Makes a `visit_all` in another thread end soon."""


def run_rounds(
    trials: Sequence[Trial],
    venues: Mapping[str, Sequence[Venue]],
    budget: float | None,
    rng: random.Random,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    after_visit: Callable[[Trial], None] = lambda trial: None,
    share_of_risk: float = 1.0,
) -> tuple[list[Case], list[Family]]:
    """`venues` has each environment's lanes, which run a round each between two judgements."""
    deadline = time.monotonic() + (math.inf if budget is None else budget)
    estimate = Estimate(deadline, on_progress)

    def visited(trial: Trial) -> None:
        after_visit(trial)
        estimate.after_visit()

    # A resumed run's trials come with pairs.
    wanted, found = _judge(trials, [trial for trial in trials if trial.pairs], share_of_risk)
    number = 1 + max((pair.round for trial in trials for pair in trial.pairs), default=-1)
    out_of_budget = budget is not None and budget <= 0
    while wanted and not out_of_budget:
        estimate.start_round(len(wanted), sum(trial.judgement.pairs_to_go for trial in wanted))
        widest = 1
        try:
            for group in groups(wanted):
                lanes = venues[group[0].candidate.case.environment]
                effort = partial(_effort, _start_costs(group))
                rounds = [
                    lane.visit_all(rng.sample(share, len(share)), effort, number + n, deadline)
                    for n, (lane, share) in enumerate(zip(lanes, _shares(group), strict=False))
                ]
                widest = max(widest, len(rounds))
                _run_together(rounds, lanes, visited)
        except BudgetSpent:
            out_of_budget = True
        wanted, found = _judge(trials, wanted, share_of_risk)
        number += widest
    return [trial.result(out_of_budget) for trial in trials], found


def _shares(group: Sequence[Trial]) -> Iterator[Sequence[Trial]]:
    """The trials for each lane. One that needs the machine to itself gets no pair to spare."""
    yield group
    has_company = any(trial.shares_machine for trial in group)
    if has_company and not any(trial.is_heavy for trial in group):
        for lane in itertools.count(1):
            yield [t for t in group if t.shares_machine or t.wants_more_than(lane)]


def _run_together(
    rounds: Sequence[Iterator[Trial]], lanes: Sequence[Venue], after_visit: Callable[[Trial], None]
) -> None:
    def run(visits: Iterator[Trial]) -> None:
        for trial in visits:
            after_visit(trial)

    if len(rounds) == 1:
        return run(rounds[0])
    with ThreadPoolExecutor(len(rounds)) as threads:
        try:
            for done in as_completed([threads.submit(run, visits) for visits in rounds]):
                done.result()
        except BaseException:
            for lane in lanes:
                lane.abandon()
            raise
    return None


def _judge(
    trials: Sequence[Trial], sampled: Sequence[Trial], share_of_risk: float
) -> tuple[list[Trial], list[Family]]:
    """The trials that need another round, and the families so far."""
    _judge_cases(trials, sampled, round(len(trials) / share_of_risk))
    runnable = [trial for trial in trials if not trial.cannot_run]
    found, needed = families.judge([trial.judgement.member for trial in runnable], share_of_risk)
    wanted = (t for at, t in enumerate(runnable) if t.judgement.is_open or at in needed)
    return [trial for trial in wanted if len(trial.pairs) < MOST_PAIRS], found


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


def groups(trials: Sequence[Trial]) -> list[list[Trial]]:
    """The trials that may share processes."""
    by_backend = defaultdict(list)
    for trial in trials:
        case = trial.candidate.case
        by_backend[case.environment, case.backend, trial.against].append(trial)
    return list(by_backend.values())


def _start_costs(group: Sequence[Trial]) -> dict[str, float]:
    """By module: what one more pair of processes costs for each case that still needs it."""
    slowest: dict[str, float] = defaultdict(float)
    for trial in group:
        module = trial.candidate.case.module
        slowest[module] = max(slowest[module], trial.start_seconds)
    # Modules that are about as slow to start are most likely waiting for the same import.
    costs = sorted(slowest[trial.candidate.case.module] for trial in group)
    return {
        module: cost / (len(costs) - bisect.bisect_left(costs, cost / 2))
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
