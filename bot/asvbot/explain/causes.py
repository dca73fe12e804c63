"""The cause of a confirmed slowdown. Nothing here can change a verdict."""

from collections.abc import Sequence

from pydantic import ValidationError

from asvbot.errors import AsvbotError
from asvbot.explain.bisection import Bisection
from asvbot.explain.profiles import profile
from asvbot.measure.build.project import Project
from asvbot.measure.lab import Lab
from asvbot.measure.pairing import Faults
from asvbot.measure.process import Fault
from asvbot.measure.session import Session
from asvbot.measure.suite import Candidate
from asvbot.model import Case, Cause, Verdict

_MOST_BISECTED = 5


def with_profile(case: Case, candidate: Candidate, lab: Lab, project: Project) -> Case:
    if case.verdict is not Verdict.SLOWER or not candidate.targets["head"].entry.inspectable:
        return case
    if lab.seconds_left <= 0:
        return _with(case, problems=("The budget left no time to profile it.",))
    lab.observer.stage(f"Profiling {case.label}")
    try:
        openings = lab.workshops[case.environment].openings
        hotspots, flames = profile(candidate, openings, project, lab.rng)
    except (Fault, Faults, ValidationError, AsvbotError, OSError) as error:
        fault = next(iter(error.by_side.values())) if isinstance(error, Faults) else error
        said = fault.detail if isinstance(fault, Fault) else str(fault)
        return _with(case, problems=(f"The profile failed: {said.splitlines()[-1]}",))
    return _with(case, hotspots=hotspots, flames=flames)


def with_culprits(cases: Sequence[Case], session: Session) -> list[Case]:
    slower = [case for case in cases if case.verdict is Verdict.SLOWER]
    worst = sorted(slower, key=lambda case: -case.magnitude)[:_MOST_BISECTED]
    bisection, explained = Bisection(session, worst), {}
    for case in worst if session.project.base.commit != session.project.head.commit else ():
        try:
            culprit = bisection.culprit(case)
            is_cut_short = culprit.commits > 1 and not session.has_time
            problems = ("The budget ran out before the range was narrowed.",) * is_cut_short
            explained[id(case)] = _with(case, culprit=culprit, problems=problems)
        except (AsvbotError, OSError) as error:
            explained[id(case)] = _with(case, problems=(f"The bisection failed: {error}",))
    return [explained.get(id(case), case) for case in cases]


def _with(case: Case, problems: tuple[str, ...] = (), **found: object) -> Case:
    cause = case.cause or Cause()
    cause = cause.model_copy(update={**found, "problems": (*cause.problems, *problems)})
    return case.model_copy(update={"cause": cause})
