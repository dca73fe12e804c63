"""Two commits, built and ready to be measured."""

import random
import time
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from asvbot.config.settings import Settings
from asvbot.errors import AsvbotError
from asvbot.measure.build.environments import BuildPair
from asvbot.measure.inspection import inspect_all
from asvbot.measure.lanes import lanes
from asvbot.measure.process import BudgetSpent
from asvbot.measure.progress import Observer
from asvbot.measure.schedule import run_rounds
from asvbot.measure.suite import Candidate, Suites
from asvbot.measure.trial import Trial, groups
from asvbot.measure.workshop import Workshop
from asvbot.model import SIDES, Case, Family, Verdict

_LEFT_OUT = "The diff does not reach it, and it was not timed."


@dataclass(frozen=True)
class Lab:
    settings: Settings
    observer: Observer
    builds: Sequence[BuildPair]
    # By the name of the environment.
    workshops: Mapping[str, Workshop]
    suites: Mapping[str, Suites]
    candidates: Sequence[Candidate]
    witnesses: Sequence[Candidate]
    deadline: float
    rng: random.Random

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def trials(self) -> list[Trial]:
        return [Trial(candidate) for candidate in self.candidates if candidate.targets]

    def inspect(self, trials: Sequence[Trial], trace: bool = False) -> list[Trial]:
        """Returns the references that a filter left out, which it inspects too."""
        self.observer.stage("Recording kernels and outputs")
        witnesses = [Trial(candidate) for candidate in self.witnesses if candidate.targets]
        self._inspect(trials, trace)
        self._require_backends(trials)
        if any(account.outputs for trial in trials for account in trial.accounts.values()):
            self._inspect(witnesses, trace=False)
        return witnesses

    def _inspect(self, trials: Sequence[Trial], trace: bool) -> None:
        timed = [trial for trial in trials if trial.entry.inspectable]
        with suppress(BudgetSpent):
            for group in groups(timed):
                openings = self.workshops[group[0].candidate.case.environment].openings
                openings.deadline = self.deadline
                inspect_all(group, openings, self.rng, trace)

    def _require_backends(self, trials: Sequence[Trial]) -> None:
        for backend in self.settings.require_backends:
            own = [trial for trial in trials if trial.candidate.case.backend == backend]
            own = [trial for trial in own if trial.accounts or trial.faults]
            if own and all(trial.cannot_run and not trial.accounts for trial in own):
                reason = own[0].faults[0]["base"].detail
                raise AsvbotError(f"The settings require the backend {backend!r}. {reason}")

    def run(
        self,
        trials: Sequence[Trial],
        after_visit: Callable[[Trial], None] = lambda trial: None,
        share_of_risk: float = 1.0,
    ) -> tuple[list[Case], list[Family]]:
        among = lanes(self.settings.lanes)
        venues = {name: workshop.in_lanes(among) for name, workshop in self.workshops.items()}
        if len(among) > 1:
            self._plan(trials)
        watchers = self.observer.progress, after_visit
        return run_rounds(trials, venues, self.seconds_left, self.rng, *watchers, share_of_risk)

    def _plan(self, trials: Sequence[Trial]) -> None:
        """Learns which cases may run side by side, so that even their first rounds can."""
        unplanned = [t for t in trials if t.entry.timed and not (t.plan or t.faults)]
        for group in groups(unplanned):
            if self.seconds_left > 0:
                self.workshops[group[0].candidate.case.environment].plan_all(group, self.deadline)

    def run_affected_first(
        self,
        trials: Sequence[Trial],
        affected: Set[Trial],
        only_those: bool,
        after_visit: Callable[[Trial], None],
    ) -> tuple[dict[Trial, Case], list[Family]]:
        first = [trial for trial in trials if trial in affected]
        rest = [trial for trial in trials if trial not in affected]
        if kept := sum(len(trial.pairs) for trial in trials):
            self.observer.stage(f"Resuming an interrupted run, with its {kept} pairs")
        if rest:
            self.observer.stage(f"The diff reaches {len(first)} of {len(trials)} cases")
        share = 0.5 if rest and not only_those else 1.0
        cases, families = self.run(first, after_visit, share)
        if rest and not only_those:
            worse = sum(case.is_worse for case in cases)
            self.observer.stage(f"{worse} of them got worse. Now timing the others")
            later, more = self.run(rest, after_visit, share)
            cases, families = cases + later, families + more
        timed = dict(zip([*first, *rest], cases, strict=False))
        for trial in rest:
            if not (trial.pairs or trial.faults) or trial not in timed:
                update = {"verdict": Verdict.NOT_RUN, "left_out": True, "detail": _LEFT_OUT}
                timed[trial] = trial.candidate.case.model_copy(update=update)
        return {trial: timed[trial] for trial in trials}, families

    def sparing_time_for_duels(self, trials: Sequence[Trial]) -> "Lab":
        """The last doubtful cases would otherwise take all of a budget."""
        if not any(account.kernels for trial in trials for account in trial.accounts.values()):
            return self
        return replace(self, deadline=time.monotonic() + 0.9 * self.seconds_left)

    def head_against_itself(self) -> "Lab":
        workshops = {}
        for name, workshop in self.workshops.items():
            head = dict.fromkeys(SIDES, workshop.openings.builds["head"])
            workshops[name] = Workshop(workshop.openings.for_builds(head), self.rng)
        return replace(self, workshops=workshops)
