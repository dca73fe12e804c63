"""Rounds of fresh processes, each for the cases still in doubt, until none is or time is up."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Protocol

from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.sampling.sampler import Again
from asvbot.measure.sampling.visit import Order, Visit
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.priority import for_next_round, leans_worse
from asvbot.measure.schedule.progress import Estimate, Progress
from asvbot.model import Family, Verdict
from asvbot.stats import families
from asvbot.stats.forecast import chances_of_more_pairs
from asvbot.stats.sequential import FEWEST_PAIRS, typical_risk
from asvbot.stats.verdicts import judge

# By default: so many seconds, or the time for so many pairs of every case.
_LEAST_BUDGET, _USUAL_PAIRS = 180, 12
# With fewer cases, a shared process saves less than starting again may cost.
_FEWEST_TO_SHARE = 4


class Sampler(Protocol):
    def visit_all(
        self, orders: Sequence[Order], number: int, deadline: Deadline, again: Again
    ) -> Generator[Visit, None, None]: ...


@dataclass
class Schedule:
    states: Sequence[Evidence]
    sampler: Sampler
    deadline: Deadline
    # Of the run's false-alarm rate.
    share_of_risk: float = 1.0
    after_visit: Callable[[Evidence, Visit], None] = lambda state, visit: None
    on_progress: Callable[[Progress], None] | None = None
    rng: random.Random = field(default_factory=random.Random)
    _confirmed: Counter[Verdict] = field(default_factory=Counter)

    def run(self) -> list[Family]:
        # A resumed run's cases come with pairs.
        number = 1 + max((p.round for state in self.states for p in state.pairs), default=-1)
        groups = Counter(map(_sharing_group, self.states))
        for state in self.states:
            is_few = groups[_sharing_group(state)] < _FEWEST_TO_SHARE
            state.needs_own_process |= is_few and not state.candidate.has_accelerator
            self._judge(state)
        estimate = self.on_progress and Estimate(self.deadline, self.on_progress)
        started = time.monotonic()
        while True:
            found, wanted = self._take_stock()
            if not wanted or self.deadline.seconds_left <= 0 or self._is_overdue(started):
                return found
            chosen = for_next_round(wanted, self.deadline.seconds_left, self.rng)
            if estimate:
                estimate.start_round(chosen, {state: self._chances(state) for state in wanted})
            with suppress(OutOfTime):
                self._round(chosen, number, estimate)
            number += 1

    def _is_overdue(self, started: float) -> bool:
        """A run with no budget has one by the size of its cases."""
        usual = _USUAL_PAIRS * sum(each.first_visit_seconds for each in self.states)
        is_late = time.monotonic() - started > max(_LEAST_BUDGET, usual)
        return is_late and self.deadline.seconds_left == math.inf

    def _round(self, states: Sequence[Evidence], number: int, estimate: Estimate | None) -> None:
        by_order = {state.next_order(): state for state in states}
        first_half, has_suspect = self.deadline.share(0.5), False

        def again(last: Order, is_costly: bool) -> Order | None:
            state = by_order.pop(last)
            if not state.wants_fork(is_costly):
                return None
            by_order[order := state.next_order()] = state
            return order

        with closing(
            self.sampler.visit_all(list(by_order), number, self.deadline, again)
        ) as visits:
            for visit in visits:
                state = by_order[visit.order]
                state.record(visit, number)
                self._judge(state)
                self.after_visit(state, visit)
                if estimate:
                    estimate.after_visit(state)
                # First visits must not take all the time that a slowdown needs to be confirmed.
                has_suspect |= len(state.pairs) == 1 and leans_worse(state)
                if has_suspect and first_half.seconds_left < 0:
                    return

    def _judge(self, state: Evidence) -> None:
        earlier = state.judgement
        others = self._confirmed - Counter([earlier.verdict])
        state.judgement = judge(state.case, self._cases_in_run, others, earlier.readings)
        is_in_doubt = abs(state.judgement.lean) > (1 if len(state.pairs) >= FEWEST_PAIRS else 4)
        if state.judgement.looks_changed or is_in_doubt:
            state.leave_shared_process()

    def _chances(self, state: Evidence) -> list[float]:
        threshold, risk = state.candidate.case.threshold, typical_risk(self._cases_in_run)
        confirmed = self._confirmed.total()
        return list(chances_of_more_pairs(state.judgement, threshold, risk, confirmed))

    @property
    def _cases_in_run(self) -> int:
        return max(1, round(len(self.states) / self.share_of_risk))

    def _take_stock(self) -> tuple[list[Family], list[Evidence]]:
        """The families worth a word, and the cases that need another visit."""
        while True:
            verdicts = (state.judgement.verdict for state in self.states)
            before, self._confirmed = self._confirmed, Counter(v for v in verdicts if v.is_alarm)
            if not self._confirmed - before:
                break
            for state in self.states:  # New alarms lower the bar.
                if state.judgement.verdict is Verdict.INCONCLUSIVE:
                    self._judge(state)
        members = [
            None if s.has_only_moved or s.agreeing_pairs else s.judgement.member
            for s in self.states
        ]
        found, needed, alarming = families.judge(members, self.share_of_risk)
        if sum(self.states[at].leave_shared_process() for at in alarming):
            return self._take_stock()
        return found, [s for at, s in enumerate(self.states) if s.wants_visit(at in needed)]


def _sharing_group(state: Evidence) -> Hashable:
    return tuple((each.module, each.backend) for each in state.candidate.targets.values())
