"""A second look, with base's own suite, at the cases that head's edits may have cost.

Otherwise a pull request could hide a slowdown by breaking, skipping, removing or shrinking its
case, and an innocent new import would cost a module all its cases.
"""

import statistics
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import replace

from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.run import Run
from asvbot.measure.sampling.slots import Effort
from asvbot.measure.sampling.visit import Order, Visit, visit
from asvbot.measure.suite.matching import NOT_ON_HEAD, Candidate
from asvbot.model import Case, Family, Pair, Verdict

Results = tuple[dict[Candidate, Case], list[Family]]

_RUNS_ON_HEAD_ONLY = (Verdict.FIXED, Verdict.ADDED)
_RUNS_NOWHERE = (Verdict.FAILED, Verdict.SKIPPED)
_PASSING = (Verdict.UNCHANGED, Verdict.FASTER, Verdict.INCONCLUSIVE)
_OTHER_WORK = 2
_CHANGED_WORK = (
    "Head changes the work that this benchmark does. These figures are of base's version."
)
_EDITED = "Head edits this benchmark, so base's version cannot stand in."
_STANDS_IN = "Head's version does not run on base, so both sides ran base's."
_NO_TIME = "There was no time left to try base's own version."


def first_looks_deadline(run: Run) -> Deadline:
    """It leaves time for the cases that are known to need a second, and for a few more."""
    if not (run.removed or any(each.former for each in run.candidates)):
        return run.deadline
    known = len(run.removed) + sum(bool(c.former and c.base_fault) for c in run.candidates)
    return run.deadline.share(0.9 - 0.7 * known / (len(run.removed) + len(run.candidates)))


def second_look(
    run: Run, first: Mapping[Candidate, Case], compare: Callable[[Run], Results]
) -> Results:
    """All the run's cases, each under the candidate that gave its figures."""
    cases = {**first, **{each: each.case for each in run.removed}}
    wanted = [*_RUNS_ON_HEAD_ONLY, *_RUNS_NOWHERE, Verdict.REMOVED]
    wanted += _PASSING if any(c.former for c in cases) and run.session.project.edits_suite() else ()
    doubtful = {c: c.former for c, case in cases.items() if c.former and case.verdict in wanted}
    if not doubtful:
        return cases, []

    run.session.observer.stage("Trying base's own suite")
    own = replace(run, candidates=list(doubtful.values()), removed=(), references=()).rehearsed()
    visits, served = _on_base(own), {}
    for candidate, former in zip(doubtful, own.candidates, strict=True):
        if settled := _settled(cases[candidate], former, visits.get(former)):
            cases[candidate] = settled
        else:
            served[former] = candidate
    if not served:
        return cases, []

    risk = run.share_of_risk * len(served) / len(cases)
    results, families = compare(replace(own, candidates=list(served), share_of_risk=risk))
    for former, candidate in served.items():
        if joined := _joined(cases[candidate], results[former]):
            del cases[candidate]
            cases[former] = joined
    return cases, families


def _settled(case: Case, former: Candidate, on_base: Visit | None) -> Case | None:
    """None if base's version has to be timed."""
    if case.verdict in _PASSING:
        is_other = on_base and on_base.pair and _is_other_work(case, on_base.pair)
        return None if is_other and not former.obstacle else case
    if on_base is None:
        return _not_compared(case, _NO_TIME)
    if on_base.faults:  # Base does no better with its own.
        return case
    if case.verdict in _RUNS_NOWHERE:
        verb = "skips" if case.verdict is Verdict.SKIPPED else "fails"
        said = f"It runs on base with base's own suite, and {verb} with head's"
        return _with(case, Verdict.BROKEN, f"{said}:\n{case.detail}")
    if former.is_edited and case.verdict is not Verdict.REMOVED:
        return _not_compared(case, _EDITED)
    return _not_compared(case, former.obstacle) if former.obstacle else None


def _is_other_work(case: Case, on_base: Pair) -> bool:
    """On either side. The figures were taken apart, so only a large difference tells."""
    figures = (case.base, case.head, statistics.median(on_base.base))
    sizes = [abs(each) for each in figures if each is not None]
    return max(sizes) > _OTHER_WORK * min(sizes)


def _on_base(run: Run) -> dict[Candidate, Visit]:
    """One visit each, as far as the time goes."""
    halves, visits = {each.of("base"): each for each in run.candidates}, {}
    groups = run.launchers.of("base").prepared(list(halves), lambda c: c.targets, run.deadline)
    with suppress(OutOfTime), closing(groups):
        for launcher, group in groups:
            for half in group:
                visits[halves[half]] = visit(Order(half, Effort(1, 0)), launcher, (), 0)
    return visits


def _joined(first: Case, second: Case) -> Case | None:
    """None where the first stands."""
    if first.verdict in _PASSING:
        is_loss = second.verdict is Verdict.SLOWER or second.is_probably_slower
        return _with(second, second.verdict, _CHANGED_WORK) if is_loss else None
    if second.verdict in (*_RUNS_ON_HEAD_ONLY, *_RUNS_NOWHERE, Verdict.BROKEN):
        cause = second.detail.rpartition("\n")[2]
        return _not_compared(first, f"{NOT_ON_HEAD} {cause}")
    if second.verdict in (Verdict.INCONCLUSIVE, Verdict.NOT_RUN):
        return second
    if first.verdict is not Verdict.REMOVED:
        return _with(second, second.verdict, _STANDS_IN)
    verdict = Verdict.SLOWER if second.verdict is Verdict.SLOWER else Verdict.REMOVED
    return _with(second, verdict, first.detail or "Head removes it, so both sides ran base's.")


def _not_compared(case: Case, why: str) -> Case:
    if case.verdict is Verdict.REMOVED:
        detail = f"{case.detail} {why}".strip()
        return case.model_copy(update={"detail": detail, "unchecked": ("time",)})
    *trace, cause = case.detail.split("\n")
    return _with(case, Verdict.NOT_RUN, "\n".join([*trace, f"{why} With head's suite: {cause}"]))


def _with(case: Case, verdict: Verdict, detail: str) -> Case:
    return case.model_copy(update={"verdict": verdict, "detail": detail})
