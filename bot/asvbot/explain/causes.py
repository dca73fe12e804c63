"""The cause of a confirmed slowdown. Nothing here can change a verdict."""

from collections.abc import Sequence

from asvbot.errors import AsvbotError
from asvbot.explain.bisection import Bisection
from asvbot.explain.profiles import profile
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import OutOfTime
from asvbot.measure.run import Run
from asvbot.measure.session import Session
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Cause, Verdict, storable

_MOST_BISECTED = 5


def with_profile(case: Case, candidate: Candidate, run: Run) -> Case:
    if case.verdict is not Verdict.SLOWER or not candidate.entry.is_inspectable:
        return case
    try:
        if run.deadline.seconds_left <= 0:
            raise OutOfTime
        run.session.observer.stage(f"Profiling {case.label}")
        hotspots, flames = profile(candidate, run)
    except OutOfTime:
        return _with(case, problems=("The budget left no time to profile it.",))
    except (Fault, AsvbotError, OSError) as error:
        said = (error.detail if isinstance(error, Fault) else str(error)).rpartition("\n")[2]
        return _with(case, problems=(f"The profile failed: {said}",))
    return _with(case, hotspots=hotspots, flames=flames)


def with_culprits(cases: Sequence[Case], session: Session) -> list[Case]:
    slower = [case for case in cases if case.verdict is Verdict.SLOWER]
    worst = sorted(slower, key=lambda case: -case.magnitude)[:_MOST_BISECTED]
    bisection, explained = Bisection(session, worst), {}
    for case in worst if session.project.base.commit != session.project.head.commit else ():
        try:
            culprit = bisection.culprit(case)
            is_cut_short = culprit.commits > 1 and session.deadline.seconds_left <= 0
            problems = ("The budget ran out before the range was narrowed.",) * is_cut_short
            explained[id(case)] = _with(case, culprit=culprit, problems=problems)
        except (AsvbotError, OSError) as error:
            explained[id(case)] = _with(case, problems=(f"The bisection failed: {error}",))
    return [explained.get(id(case), case) for case in cases]


def _with(case: Case, problems: tuple[str, ...] = (), **found: object) -> Case:
    cause = case.cause or Cause()
    cause = cause.model_copy(
        update={**found, "problems": (*cause.problems, *map(storable, problems))}
    )
    return case.model_copy(update={"cause": cause})
