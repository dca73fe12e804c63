"""One case's state over the rounds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from asvbot.measure.account import Account
from asvbot.measure.process import Fault
from asvbot.measure.sampling import Plan
from asvbot.measure.suite import Candidate, Entry, verdict_on_faults
from asvbot.model import Case, Finding, FindingKind, Pair, Side, Verdict
from asvbot.stats.pairs import discounts_waits
from asvbot.stats.sequential import MOST_PAIRS
from asvbot.stats.verdicts import Judgement, apply


@dataclass(eq=False)
class Trial:
    candidate: Candidate
    # In a duel, the backend on the base side.
    against: str = ""
    accounts: dict[Side, Account] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    plan: Plan | None = None
    judgement: Judgement = field(default_factory=Judgement)
    # The faults of each visit that had any.
    faults: list[Mapping[Side, Fault]] = field(default_factory=list)
    threads_left: Counter[Side] = field(default_factory=Counter)
    # The longest it has taken to get going in a fresh process, imports and all.
    start_seconds: float = 0.0
    # It holds an accelerator, or so much memory that further processes might not fit.
    is_heavy: bool = False

    def __post_init__(self) -> None:
        if target := self.candidate.targets.get("head"):
            self.start_seconds = target.entry.import_seconds

    @property
    def case(self) -> Case:
        return self.candidate.case.model_copy(update={"pairs": tuple(self.pairs)})

    @property
    def entry(self) -> Entry:
        return self.candidate.targets["head"].entry

    @property
    def group(self) -> tuple[str, str, str]:
        """Equal for trials that may share processes."""
        return self.candidate.case.environment, self.candidate.case.backend, self.against

    @property
    def shares_machine(self) -> bool:
        """Only a case that needs one core and nothing else may run beside another."""
        if self.plan is None or not self.plan.pinned or self.faults:
            return False
        return self.plan.cpu_bound or discounts_waits(self.pairs)

    def wants_more_than(self, under_way: int) -> bool:
        """An unopened case and a failed one get a single try. One kept for its family gets all."""
        is_sound = (self.shares_machine or bool(self.pairs)) and not self.faults
        to_go = self.judgement.pairs_to_go or MOST_PAIRS - len(self.judgement.readings)
        return not under_way or (is_sound and to_go > under_way)

    @property
    def cannot_run(self) -> bool:
        """A failure counts once a second, fresh process has shown it. A skip counts at once."""
        if not self.faults:
            return False
        base, head = self.faults[-1].get("base"), self.faults[-1].get("head")
        by_design = base is not None and base.skipped and (head is None or head.skipped)
        return by_design or len(self.faults) > 1

    def result(self, out_of_budget: bool) -> Case:
        if self.cannot_run:
            verdict, detail = verdict_on_faults(self.faults[-1], self.candidate)
            return self.case.model_copy(update={"verdict": verdict, "detail": detail})
        case = apply(self.case, self.judgement)
        if self.threads_left["head"] > 1 and not self.threads_left["base"]:
            case = case.with_findings(Finding(kind=FindingKind.THREAD_LEFT_RUNNING))
        if self.faults and set(self.faults[0]) == {"head"} and not case.is_worse:
            detail = f"It failed once on head: {self.faults[0]['head'].detail}"
            return case.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "detail": detail})
        if case.verdict is Verdict.INCONCLUSIVE:
            cut_short = out_of_budget and self.judgement.is_open
            detail = "The budget ran out." if cut_short else "Too noisy to decide on this machine."
            return case.model_copy(update={"detail": detail})
        return case


def groups(trials: Sequence[Trial]) -> list[list[Trial]]:
    by_group = defaultdict(list)
    for trial in trials:
        by_group[trial.group].append(trial)
    return list(by_group.values())
