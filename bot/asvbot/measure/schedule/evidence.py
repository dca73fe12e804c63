"""One case over the rounds: what its visits have shown, and what the next should be."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

from asvbot.measure.process.connection import Fault
from asvbot.measure.sampling.pacing import Pacing
from asvbot.measure.sampling.slots import Effort
from asvbot.measure.sampling.visit import Order, Visit
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Case, Pair, SideName
from asvbot.plan.reach import UNTRACED, Reach
from asvbot.stats import speedups
from asvbot.stats.failures import pairs_to_tell
from asvbot.stats.pairs import discounts_waits
from asvbot.stats.sequential import FEWEST_PAIRS, FEWEST_ROUNDS, MOST_PAIRS
from asvbot.stats.verdicts import Judgement, agrees, typical_series

_SHORTEST_SAMPLING = 0.025
_PAIRS_TO_OVERRULE, _MOST_FORKS, _PAIRS_TO_INFORM = 3, 8, 16
# Other addresses alone have been seen to cost 63%.
_MOST_FROM_LAYOUT = math.log(1.8)
# For one pair on a card.
_BEYOND_NOISE = math.log(1.25)
# As a share of the machine's, for one process.
_MOST_MEMORY_IN_A_LANE = 0.1
# A side that fails half of the time fails this often in a row one time in 64.
_FAILURES_TO_CONFIRM, _TIMEOUTS_TO_CONFIRM = FEWEST_PAIRS, 2
_MOST_FAILURES, _MOST_TIMEOUTS = 2 * _FAILURES_TO_CONFIRM, 2 * _TIMEOUTS_TO_CONFIRM


@dataclass(eq=False, slots=True)
class Evidence:
    candidate: Candidate
    pairs: list[Pair] = field(default_factory=list)
    reach: Reach = UNTRACED
    # From the untimed pass, for a case that nothing reaches.
    short_pair: Pair | None = None
    # The round of each of this run's visits.
    rounds: list[int] = field(default_factory=list)
    # The faults of each visit that had any.
    failures: list[Mapping[SideName, Fault]] = field(default_factory=list)
    judgement: Judgement = field(default_factory=Judgement)
    pacing: Pacing | None = None
    # What the last visit took. None before this run's first.
    visit_seconds: float | None = None
    # It is one backend against another, on which no decision rests.
    only_informs: bool = False
    first_visit_seconds: float = 0.0
    needs_machine: bool = False
    needs_own_process: bool = False
    # On a GPU, where each process costs a context, one pair of its own has to confirm the others.
    needs_own_pair: bool = False
    # A failure beside another case is not counted, and has to be looked for again.
    fewest_pairs: int = 0
    # For each look at them, the sides that had left a thread running.
    threads_left: tuple[frozenset[SideName], ...] = ()

    @property
    def case(self) -> Case:
        return self.candidate.case.model_copy(update={"pairs": tuple(self.pairs)})

    @property
    def agreeing_pairs(self) -> list[Pair]:
        """Those that bear out that nothing reaches the case. Empty if it has to be timed."""
        if self.reach.reason or self.failures:
            return []
        case, short = self.candidate.case, [self.short_pair] if self.short_pair else []
        if short and agrees(case, short):
            return short
        # After one that looked changed, a single lucky pair is not enough.
        is_enough = len(self.pairs) >= (_PAIRS_TO_OVERRULE if short else 1)
        return self.pairs if is_enough and agrees(case, self.pairs) else []

    @property
    def has_only_moved(self) -> bool:
        """Its time differs, but it runs the same machine code, which lies elsewhere."""
        estimate, has_pairs = self.judgement.estimate, len(self.pairs) >= _PAIRS_TO_OVERRULE
        is_plausible = bool(estimate and abs(estimate.mean) < _MOST_FROM_LAYOUT)
        return self.reach.has_moved and has_pairs and is_plausible and not self.failures

    def record(self, visit: Visit, number: int) -> None:
        self.rounds.append(number)
        self.visit_seconds, self.pacing = visit.seconds, visit.pacing or self.pacing
        self.first_visit_seconds = self.first_visit_seconds or visit.seconds
        if visit.starts_over:
            self._start_over()
            return
        # The fault may come from what we do to save time.
        if visit.faults and (visit.order.shares_process or self.candidate.setups != "each"):
            self.needs_own_process = True
            if self.candidate.setups != "each":
                self.candidate, self.pacing = self.candidate.but(setups="each"), None
                self._start_over()
            self.fewest_pairs = len(self.pairs) + 2 * FEWEST_PAIRS
            return
        if visit.faults or visit.pair is None:
            # Beside another case, the fault may be that one's doing.
            if visit.order.shares_machine:
                self.fewest_pairs = len(self.pairs) + 2 * FEWEST_PAIRS
            else:
                self.failures.append(visit.faults)
            self.needs_machine = True
            return
        self.pairs.append(visit.pair)
        self.needs_own_pair &= visit.pair.shared
        if visit.order.checks_leftovers:
            leftovers = visit.leftovers
            self.threads_left += (frozenset(s for s in leftovers if leftovers[s].thread_running),)
            self.needs_machine |= any(
                left.accelerator or left.share_of_memory > _MOST_MEMORY_IN_A_LANE
                for left in leftovers.values()
            )

    def leave_shared_process(self) -> bool:
        """Whether it starts over: what an earlier case left behind may be what was measured."""
        if self.only_informs:
            return False
        if self.candidate.has_accelerator and not self._is_other_alone:
            self.needs_own_pair = all(pair.shared for pair in self.pairs)
            return False
        self.needs_own_process = True
        if was_shared := any(pair.shared for pair in self.pairs):
            self._start_over()
        return was_shared

    @property
    def _is_other_alone(self) -> bool:
        """Whether its own processes show under half of a clear change in some shared ones."""
        both = list(zip(self.pairs, self.judgement.readings, strict=False))
        shared, alone = ([r for pair, r in both if pair.shared is each] for each in (True, False))
        if not (shared and alone):
            return False
        change, own = (typical_series(each).estimate for each in (shared, alone))
        least = max(change.half_width, math.log1p(self.candidate.case.threshold))
        widest = max((each.typical for each in shared), key=abs)
        shown = (change.mean, least), (widest, _BEYOND_NOISE)
        return any(abs(size) > bound and own.mean / size < 0.5 for size, bound in shown)

    def _start_over(self) -> None:
        self.pairs, self.judgement = [], Judgement()

    def wants_fork(self, parents_are_costly: bool) -> bool:
        """Whether its next pair is to come from the same parents as its last."""
        if not self.wants_visit(for_its_family=False):
            return False
        if not self.reach.reason and not self.failures and len(self.pairs) < _PAIRS_TO_OVERRULE:
            return True
        if self.only_informs and len(set(self.rounds)) < FEWEST_ROUNDS:
            return False
        if self.only_informs:
            return self.rounds.count(self.rounds[-1]) < _MOST_FORKS / 2
        fewest = FEWEST_ROUNDS if parents_are_costly else FEWEST_PAIRS
        has_rounds = len({pair.round for pair in self.pairs}) >= fewest
        most = _MOST_FORKS if has_rounds and not self.judgement.needs_rounds else 0
        return self.rounds.count(self.rounds[-1]) < (most or 1 + parents_are_costly)

    def wants_visit(self, for_its_family: bool) -> bool:
        if self.cannot_run or self.agreeing_pairs or self.has_only_moved:
            return False
        if self.only_informs and not self.failures:
            has_had_enough = (
                len(set(self.rounds)) >= FEWEST_PAIRS and len(self.pairs) >= _PAIRS_TO_INFORM
            )
            return not (has_had_enough or speedups.is_settled(self.judgement.readings))
        if self.failures and len(self.pairs) < min(MOST_PAIRS, pairs_to_tell(*self.lone_failures)):
            return len(self.failures) < MOST_PAIRS
        timeouts = sum(any(f.timed_out for f in faults.values()) for faults in self.failures)
        if len(self.failures) >= _MOST_FAILURES or timeouts >= _MOST_TIMEOUTS:
            return False
        is_open = self.judgement.is_open or for_its_family or len(self.pairs) < self.fewest_pairs
        is_open |= self.needs_own_pair
        return self._checks_leftovers or (is_open and len(self.pairs) < MOST_PAIRS)

    def next_order(self) -> Order:
        pacing, judgement, pairs = self.pacing, self.judgement, len(self.pairs)
        precision = self.candidate.case.threshold / 3
        if (estimate := judgement.estimate) and pairs > 1:
            # More slots cannot remove the spread between processes, and a large change needs few.
            within = statistics.median(reading.error for reading in judgement.readings)
            spread = math.sqrt(max(0, estimate.error**2 * pairs - within**2))
            precision = max(precision, spread / 4, abs(estimate.mean) / 10)
        seconds = _SHORTEST_SAMPLING * (1 if pairs < FEWEST_PAIRS else 2)
        # In the second visit, which a lane can take.
        is_thorough = (pairs == 1 and not self.failures) or judgement.suspects_rare_costs
        is_thorough &= not self.only_informs
        # Only a case that needs one core and nothing else may run beside another.
        just_computes = bool(pacing and pacing.pinned and not pacing.writes) and discounts_waits(
            self.pairs
        )
        shares_machine = just_computes and not self.needs_machine
        effort = Effort(precision, seconds, is_thorough)
        # A thread that is left running may be an earlier case's.
        may_share = not (
            self.needs_own_process
            or self.needs_own_pair
            or any(self.threads_left)
            or self.candidate.base_fault
        )
        entry = self.candidate.targets and self.candidate.entry
        shares_process = bool(entry and entry.shares_process and entry.is_inspectable and may_share)
        wishes = shares_machine, self._checks_leftovers, shares_process, judgement.looks_changed
        return Order(self.candidate, effort, pacing, *wishes)

    @property
    def cannot_run(self) -> bool:
        """A skip counts at once. A failure has to repeat, and a measured pair overrules it."""
        if self.pairs or not (faults := self.constant_faults):
            return False
        base, head = faults.get("base"), faults.get("head")
        is_expected = base and (base.skipped or base is self.candidate.base_fault)
        if is_expected and (head is None or head.skipped):
            return True
        hangs = all(fault.timed_out for fault in faults.values())
        return len(self.failures) >= (_TIMEOUTS_TO_CONFIRM if hangs else _FAILURES_TO_CONFIRM)

    @property
    def _checks_leftovers(self) -> bool:
        """Once, and again before head is blamed."""
        return self.threads_left in ((), (frozenset(["head"]),))

    @property
    def constant_faults(self) -> dict[SideName, Fault]:
        """Of the sides that have failed in every failed visit."""
        sides = [s for s in SIDES if self.failures and all(s in each for each in self.failures)]
        return {side: self.failures[-1][side] for side in sides}

    @property
    def lone_failures(self) -> tuple[int, int]:
        """The visits in which only head failed, and those in which only base did."""
        sides = [set(faults) for faults in self.failures]
        return sides.count({"head"}), sides.count({"base"})
