"""Rounds of fresh processes, each for the cases still in doubt, until none is or time is up."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import Protocol

from asvbot.measure.board import Board
from asvbot.measure.efforts import effort_for, start_costs
from asvbot.measure.process import BudgetSpent
from asvbot.measure.progress import Estimate, Progress
from asvbot.measure.sampling import Effort
from asvbot.measure.trial import Trial
from asvbot.model import Case, Family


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
    """`venues` has each environment's lanes. A lane starts its next round as it ends the last."""
    deadline = time.monotonic() + (math.inf if budget is None else budget)
    estimate = Estimate(deadline, on_progress)
    board = Board(trials, share_of_risk)

    def work_in(lane: int) -> None:
        while round_ := board.take():
            estimate.start_round(*board.work_left())
            order = rng.sample(round_.trials, len(round_.trials))
            effort = partial(effort_for, start_costs(order))
            venue = venues[order[0].candidate.case.environment][lane]
            for trial in venue.visit_all(order, effort, round_.number, deadline):
                after_visit(trial)
                estimate.after_visit()
            board.hand_in(round_)

    def stop() -> None:
        board.close()
        for lanes in venues.values():
            for venue in lanes:
                venue.abandon()

    if budget is None or budget > 0:
        with suppress(BudgetSpent):
            _in_each_lane(work_in, min(map(len, venues.values()), default=1), stop)
    families = board.settle()
    return [trial.result(board.is_cut_short) for trial in trials], families


def _in_each_lane(work: Callable[[int], None], lanes: int, stop: Callable[[], None]) -> None:
    """The first lane to end, in whatever way, ends the others."""
    if lanes == 1:
        return work(0)
    with ThreadPoolExecutor(lanes) as threads:
        try:
            return next(as_completed([threads.submit(work, n) for n in range(lanes)])).result()
        finally:
            stop()
