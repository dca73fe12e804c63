"""Finds the accelerated cases that lose to their fallback on head's build."""

from collections.abc import Sequence

from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.results import Result
from asvbot.measure.runner import Runner
from asvbot.model import Case, Finding, FindingKind, Verdict, percent_change
from asvbot.stats.dispatch import promised_library, runs_as_named
from asvbot.stats.speedups import MARGIN


def with_fallback_findings(
    results: Sequence[Result], inspections: Sequence[Inspection], runner: Runner
) -> list[Result]:
    """The two lists are in one order.

    The figure is that of the two times in the table. Those were taken apart, so pairs confirm it.
    """
    by_backend = {(each.case.operation, each.case.backend): each for each in results}
    suspects = {}
    for at, (own, inspection) in enumerate(zip(results, inspections, strict=True)):
        account = inspection.accounts.get("head")
        plain = by_backend.get((own.case.operation, account.fallback or "")) if account else None
        if plain and _ratio(own.case, plain.case) > MARGIN:
            suspects[at] = plain
    timed = [results[at].candidate.case for at in suspects]
    if suspects and runner.deadline.seconds_left > 0:
        runner.observer.stage(f"Timing {len(suspects)} cases against their fallback")
        pairs = ((results[at].candidate, plain.candidate) for at, plain in suspects.items())
        timed = runner.against_baselines(pairs)
    marked = list(results)
    for (at, plain), found in zip(suspects.items(), timed, strict=True):
        case = results[at].case
        if found.verdict is Verdict.SLOWER and (found.ratio or 0) > MARGIN:
            detail = f"{percent_change(_ratio(case, plain.case))} from {plain.case.backend}"
            case = case.with_findings(Finding(kind=FindingKind.SLOWER_THAN_FALLBACK, detail=detail))
        elif found.verdict is Verdict.INCONCLUSIVE:
            case = case.model_copy(update={"unchecked": (*case.unchecked, "fallback")})
        marked[at] = results[at]._replace(case=case)
    return marked


def _ratio(accelerated: Case, plain: Case) -> float:
    """Of their times on head. 0 where there is nothing to learn from it."""
    is_accelerated = promised_library(accelerated.backend) and runs_as_named(accelerated)
    is_affected = any(each.verdict is not Verdict.UNAFFECTED for each in (accelerated, plain))
    if not (is_accelerated and is_affected) or plain.has(FindingKind.OUTPUT_DIFFERS):
        return 0.0
    return accelerated.head / plain.head if accelerated.head and plain.head else 0.0
