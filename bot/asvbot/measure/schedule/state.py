"""One case over the rounds: what its visits have shown, and what the next should be."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from asvbot import interruption
from asvbot.measure.process.connection import Fault
from asvbot.measure.sampling.plan import Plan
from asvbot.measure.sampling.slots import Effort
from asvbot.measure.sampling.visit import Order, Visit
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Case, Finding, FindingKind, Pair, SideName, Verdict
from asvbot.stats.failures import blames_head, is_as_on_base, pairs_to_tell
from asvbot.stats.pairs import discounts_waits
from asvbot.stats.sequential import FEWEST_PAIRS, MOST_PAIRS
from asvbot.stats.verdicts import Judgement, apply

_SHORTEST_SAMPLING = 0.025
# As a share of the machine's, for one process.
_MOST_MEMORY_IN_A_LANE = 0.1
# A side that fails half of the time fails this often in a row one time in 64.
_FAILURES_TO_CONFIRM, _TIMEOUTS_TO_CONFIRM = FEWEST_PAIRS, 2
_MOST_FAILURES, _MOST_TIMEOUTS = 2 * _FAILURES_TO_CONFIRM, 2 * _TIMEOUTS_TO_CONFIRM


@dataclass(eq=False, slots=True)
class CaseState:
    candidate: Candidate
    pairs: list[Pair] = field(default_factory=list)
    # The faults of each visit that had any.
    failures: list[Mapping[SideName, Fault]] = field(default_factory=list)
    judgement: Judgement = field(default_factory=Judgement)
    plan: Plan | None = None
    # What the last visit took. None before this run's first.
    visit_seconds: float | None = None
    needs_machine: bool = False
    # A failure beside another case is not counted, and has to be looked for again.
    fewest_pairs: int = 0
    # For each look at them, the sides that had left a thread running.
    threads_left: tuple[frozenset[SideName], ...] = ()

    @property
    def case(self) -> Case:
        return self.candidate.case.model_copy(update={"pairs": tuple(self.pairs)})

    def record(self, visit: Visit) -> None:
        self.visit_seconds, self.plan = visit.seconds, visit.plan or self.plan
        if visit.starts_over:
            self.pairs.clear()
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
        if visit.order.checks_leftovers:
            leftovers = visit.leftovers
            self.threads_left += (frozenset(s for s in leftovers if leftovers[s].thread_running),)
            self.needs_machine |= any(
                left.accelerator or left.share_of_memory > _MOST_MEMORY_IN_A_LANE
                for left in leftovers.values()
            )

    def wants_visit(self, for_its_family: bool) -> bool:
        if self.cannot_run:
            return False
        if self.failures and len(self.pairs) < min(MOST_PAIRS, pairs_to_tell(*self._lone_failures)):
            return len(self.failures) < MOST_PAIRS
        timeouts = sum(any(f.timed_out for f in faults.values()) for faults in self.failures)
        if len(self.failures) >= _MOST_FAILURES or timeouts >= _MOST_TIMEOUTS:
            return False
        is_open = self.judgement.is_open or for_its_family or len(self.pairs) < self.fewest_pairs
        return self._checks_leftovers or (is_open and len(self.pairs) < MOST_PAIRS)

    def next_order(self) -> Order:
        plan, judgement, pairs = self.plan, self.judgement, len(self.pairs)
        precision = self.candidate.case.threshold / 3
        if (estimate := judgement.estimate) and pairs > 1:
            # More slots cannot remove the spread between processes, and a large change needs few.
            spread = estimate.error * math.sqrt(pairs)
            precision = max(precision, spread / 4, abs(estimate.mean) / 10)
        seconds = _SHORTEST_SAMPLING * (1 if pairs < FEWEST_PAIRS else 2)
        # In the second visit, which a lane can take.
        is_thorough = (pairs == 1 and not self.failures) or judgement.suspects_rare_costs
        # Only a case that needs one core and nothing else may run beside another.
        just_computes = bool(plan and plan.pinned and not plan.writes) and discounts_waits(
            self.pairs
        )
        shares_machine = just_computes and not self.needs_machine
        effort = Effort(precision, seconds, is_thorough)
        return Order(self.candidate, effort, plan, shares_machine, self._checks_leftovers)

    @property
    def cannot_run(self) -> bool:
        """A skip counts at once. A failure has to repeat, and a measured pair overrules it."""
        if self.pairs or not (faults := self._constant_faults):
            return False
        base, head = faults.get("base"), faults.get("head")
        is_expected = base and (base.skipped or base is self.candidate.base_fault)
        if is_expected and (head is None or head.skipped):
            return True
        hangs = all(fault.timed_out for fault in faults.values())
        return len(self.failures) >= (_TIMEOUTS_TO_CONFIRM if hangs else _FAILURES_TO_CONFIRM)

    def result(self) -> Case:
        if self.cannot_run or (len(self.failures) > 1 and not self.pairs and self._constant_faults):
            return self.candidate.failing(self._constant_faults)
        case = apply(self.case, self.judgement)
        if self.threads_left == (frozenset(["head"]),) * 2:
            case = case.with_findings(Finding(kind=FindingKind.THREAD_LEFT_RUNNING))
        if self.failures:
            case = case.with_findings(self._fails_sometimes())
        if case.verdict is not Verdict.INCONCLUSIVE:
            return case
        if self.wants_visit(for_its_family=False) and self.judgement.is_open:
            why = "The run was stopped." if interruption.received() else "The budget ran out."
            return case.model_copy(update={"detail": why})
        if self.failures and self.judgement.is_open:
            last = next(iter(self.failures[-1].values()))
            return case.model_copy(update={"detail": f"It fails too often:\n{last.detail}"})
        return case.model_copy(update={"detail": "Too noisy to decide on this machine."})

    @property
    def _checks_leftovers(self) -> bool:
        """Once, and again before head is blamed."""
        return self.threads_left in ((), (frozenset(["head"]),))

    @property
    def _constant_faults(self) -> dict[SideName, Fault]:
        """Of the sides that have failed in every failed visit."""
        sides = [s for s in SIDES if self.failures and all(s in each for each in self.failures)]
        return {side: self.failures[-1][side] for side in sides}

    @property
    def _lone_failures(self) -> tuple[int, int]:
        """The visits in which only head failed, and those in which only base did."""
        sides = [set(faults) for faults in self.failures]
        return sides.count({"head"}), sides.count({"base"})

    def _fails_sometimes(self) -> Finding:
        counts = Counter(side for faults in self.failures for side in faults)
        side: SideName = "head" if counts["head"] else "base"
        fault = next(faults[side] for faults in self.failures if side in faults)
        visits, cause = len(self.failures) + len(self.pairs), fault.detail.rpartition("\n")[2]
        detail = f"{counts[side]} of {visits} on {side}: {cause}"
        if blames_head(*self._lone_failures):
            return Finding(kind=FindingKind.FAILS_ON_HEAD, detail=detail)
        on_base = bool(counts["base"]) and is_as_on_base(*self._lone_failures)
        return Finding(kind=FindingKind.FAILS_SOMETIMES, detail=detail, on_base=on_base)
