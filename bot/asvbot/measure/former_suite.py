"""A second look, with base's own suite, at the cases that head's edits may have cost.

Otherwise a pull request could hide a slowdown by breaking, skipping, removing or shrinking its
case, and an innocent new import would cost a module all its cases.
"""

import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress

from asvbot.measure.process.deadline import OutOfTime
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.results import Result
from asvbot.measure.runner import Runner
from asvbot.measure.sampling.slots import Effort
from asvbot.measure.sampling.visit import Order, Visit, visit
from asvbot.measure.suite.matching import NOT_ON_HEAD, Candidate
from asvbot.measure.suite.selection import Selection
from asvbot.model import Case, CaseId, Family, Pair, Verdict
from asvbot.project.commits import Project

Results = tuple[list[Result], list[Family]]

_RUNS_ON_HEAD_ONLY = (Verdict.FIXED, Verdict.ADDED)
_RUNS_NOWHERE = (Verdict.FAILED, Verdict.SKIPPED)
_PASSING = (Verdict.UNCHANGED, Verdict.UNAFFECTED, Verdict.FASTER, Verdict.INCONCLUSIVE)
_OTHER_WORK = 2
_CHANGED_WORK = (
    "Head changes the work that this benchmark does. These figures are of base's version."
)
_EDITED = "Head edits this benchmark, so base's version cannot stand in."
_STANDS_IN = "Head's version does not run on base, so both sides ran base's."
_NO_TIME = "There was no time left to try base's own version."


def share_of_first_look(selection: Selection) -> float:
    """Of the time. It leaves some for the cases that are known to need a second, and a few more."""
    candidates, removed = selection.candidates, selection.removed
    if not (removed or any(each.former for each in candidates)):
        return 1.0
    known = len(removed) + sum(bool(each.former and each.base_fault) for each in candidates)
    return 0.9 - 0.7 * known / (len(removed) + len(candidates))


def second_look(
    first: Sequence[Result],
    project: Project,
    runner: Runner,
    compare: Callable[[Runner, Sequence[Candidate]], Results],
) -> Results:
    results, wanted = list(first), [*_RUNS_ON_HEAD_ONLY, *_RUNS_NOWHERE, Verdict.REMOVED]
    wanted += _PASSING if project.edits_suite() else ()
    doubtful = {
        at: each.candidate.former
        for at, each in enumerate(first)
        if each.candidate.former and each.case.verdict in wanted
    }
    if not doubtful:
        return results, []

    runner.observer.stage("Trying base's own suite")
    visits, served = _on_base(list(doubtful.values()), runner), {}
    for at, former in doubtful.items():
        if settled := _settled(first[at].case, former, visits.get(former.case.id)):
            results[at] = first[at]._replace(case=settled)
        else:
            served[at] = former
    if not served:
        return results, []

    again = runner.for_a_share(of_risk=len(served) / len(first))
    second, families = compare(again, list(served.values()))
    for at, result in zip(served, second, strict=True):
        if joined := _joined(first[at].case, result.case):
            results[at] = result._replace(case=joined)
    return results, families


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


def _on_base(candidates: Sequence[Candidate], runner: Runner) -> dict[CaseId, Visit]:
    """One visit each, as far as the time goes."""

    def once(candidate: Candidate, launcher: Launcher) -> Visit:
        return visit(Order(candidate.of("base"), Effort(1, 0)), launcher, (), 0)

    if any(each.entry.is_test for each in candidates):
        candidates = runner.ready_to_time(candidates)
    visits = runner.launchers.on_one_side(
        "base", candidates, lambda c: c.targets, once, runner.deadline
    )
    found: dict[CaseId, Visit] = {}
    with suppress(OutOfTime):
        found.update((candidate.case.id, own) for candidate, own in visits)
    return found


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
