"""Runs cases on two sides: once untimed, and then in pairs until each has its verdict."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from asvbot.measure.inspection.calls import Inspection, inspect_all
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.origins import Origins
from asvbot.measure.process.target import Targets
from asvbot.measure.results import case_from
from asvbot.measure.sampling.sampler import ProcessSampler
from asvbot.measure.sampling.visit import Visit
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.progress import Observer, Progress
from asvbot.measure.schedule.rounds import Schedule
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Case, Family, SideName
from asvbot.plan.differences import Differences
from asvbot.stats import speedups

_SPEED_UP_PRECISION = 0.04


@dataclass(frozen=True)
class Runner:
    launchers: Launchers
    # Copies again the files that only one side has.
    redraw: Callable[[], None]
    # The cores of each lane.
    lanes: Sequence[tuple[int, ...]]
    observer: Observer
    deadline: Deadline
    # Of the false-alarm rate.
    share_of_risk: float = 1.0

    def inspect(
        self, candidates: Sequence[Candidate], differences: Mapping[str, Differences] = {}
    ) -> list[Inspection]:
        started = time.monotonic()

        def note(done: int, cases: int) -> None:
            left = (time.monotonic() - started) / done * (cases - done)
            self.observer.progress(Progress(0, cases - done, done / cases, left))

        return inspect_all(candidates, self.launchers, self.deadline, differences, note)

    def ready_to_time(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """With what each needs, for cases that will not be inspected otherwise."""
        unknown = [each for each in candidates if each.entry.is_test or each.entry.has_setup]
        found = dict(zip(unknown, self.inspect(unknown), strict=True))
        return [found[each].candidate if each in found else each for each in candidates]

    def sample(
        self,
        evidence: Sequence[Evidence],
        after_visit: Callable[[Evidence], None] = lambda evidence: None,
    ) -> list[Family]:
        """Until each case has its verdict, or the time is up."""

        def note(own: Evidence, visit: Visit) -> None:
            after_visit(own)
            self.observer.note(_describe(own, visit))

        sampler = ProcessSampler(self.launchers, self.redraw, self.lanes)
        progress = self.observer.progress
        return Schedule(evidence, sampler, self.deadline, self.share_of_risk, note, progress).run()

    def against_baselines(self, pairs: Iterable[tuple[Candidate, Candidate]]) -> list[Case]:
        """Each candidate on head's build, with its baseline in base's place."""
        evidence = []
        for own, baseline in pairs:
            case = own.case.model_copy(update={"threshold": _SPEED_UP_PRECISION})
            targets: Targets = {"base": baseline.targets["head"], "head": own.targets["head"]}
            evidence.append(Evidence(Candidate(case, targets), only_informs=True))
        sites = {
            name: {s: replace(both["head"], workspace=both[s].workspace) for s in SIDES}
            for name, both in self.launchers.sites.items()
        }
        self.at(sites).sample(evidence)
        return [speedups.judged(case_from(each)) for each in evidence]

    def for_a_share(self, of_time: float = 1.0, of_risk: float = 1.0) -> "Runner":
        deadline = self.deadline.share(of_time)
        return replace(self, deadline=deadline, share_of_risk=self.share_of_risk * of_risk)

    def at(self, sites: Mapping[str, Mapping[SideName, Site]]) -> "Runner":
        """With other builds, of which it asks no proof that they differ."""
        origins = {name: Origins(self.launchers.origins[name].packages) for name in sites}
        return replace(self, launchers=replace(self.launchers, sites=sites, origins=origins))


def _describe(evidence: Evidence, visit: Visit) -> str:
    name = " in ".join(reversed(evidence.candidate.case.id))
    if visit.starts_over:
        return f"{name} starts again on every core, since some of its calls have helpers."
    if visit.faults or (pair := visit.pair) is None:
        return "\n".join(
            f"{name} {'skips' if fault.skipped else 'fails'} on {side}: {fault.detail}"
            for side, fault in visit.faults.items()
        )
    if not evidence.pairs:
        return f"{name} looks changed, and starts again in processes of its own."
    base, head = statistics.median(pair.base), statistics.median(pair.head)
    cores = "one core" if pair.pinned else "every core"
    return (
        f"{name}, pair {len(evidence.pairs)} in round {pair.round + 1}: base {base:.4g}, "
        f"head {head:.4g}, from {len(pair.base)} x {pair.calls} calls on {cores}, "
        f"in {visit.seconds:.3f} s; {evidence.judgement.verdict}"
    )
