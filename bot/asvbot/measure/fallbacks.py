"""One backend against another on head's build, sampled in pairs as base and head are."""

from collections.abc import Sequence

from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.results import Result
from asvbot.measure.runner import Runner
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Finding, FindingKind, Verdict, percent_change
from asvbot.stats.dispatch import promised_library, runs_as_named
from asvbot.stats.sequential import FEWEST_PAIRS

# Two implementations are never equal to within a few percent, and nobody needs to hear that.
_THRESHOLD = 0.1
# They confirm a loss of that size, and the finding blocks nothing.
_MOST_ROUNDS = 4


def against(candidate: Candidate, baseline: Candidate) -> Candidate:
    """The candidate, with the baseline's case in base's place."""
    case = candidate.case.model_copy(update={"threshold": _THRESHOLD})
    return Candidate(case, {"base": baseline.targets["head"], "head": candidate.targets["head"]})


def with_fallback_findings(
    results: Sequence[Result], inspections: Sequence[Inspection], runner: Runner
) -> list[Result]:
    """Marks the accelerated cases that lose to their fallback. The two lists are in one order."""
    by_backend = {(each.case.operation, each.case.backend): each for each in results}
    fallbacks = {}
    for at, (own, inspection) in enumerate(zip(results, inspections, strict=True)):
        account = inspection.accounts.get("head")
        plain = by_backend.get((own.case.operation, account.fallback or "")) if account else None
        if plain and plain is not own and _may_lose(own.case, plain.case):
            fallbacks[at] = plain
    timed = [results[at].candidate.case for at in fallbacks]
    if fallbacks and runner.deadline.seconds_left > 0:
        runner.observer.stage(f"Timing {len(fallbacks)} cases against their fallback")
        pairs = [against(results[at].candidate, to.candidate) for at, to in fallbacks.items()]
        timed = runner.on_head_alone().measure(pairs, _MOST_ROUNDS)
    marked = list(results)
    for (at, plain), found in zip(fallbacks.items(), timed, strict=True):
        case = results[at].case
        if found.verdict is Verdict.SLOWER and found.ratio:
            detail = f"{percent_change(found.ratio)} from {plain.case.backend}"
            case = case.with_findings(Finding(kind=FindingKind.SLOWER_THAN_FALLBACK, detail=detail))
        elif len(found.pairs) < FEWEST_PAIRS:
            case = case.model_copy(update={"unchecked": (*case.unchecked, "fallback")})
        marked[at] = results[at]._replace(case=case)
    return marked


def _may_lose(accelerated: Case, plain: Case) -> bool:
    """Their times so far were taken apart, so they only pick the suspects."""
    is_accelerated = promised_library(accelerated.backend) and runs_as_named(accelerated)
    is_affected = any(each.verdict is not Verdict.UNAFFECTED for each in (accelerated, plain))
    if not (is_accelerated and is_affected and accelerated.head and plain.head):
        return False
    return accelerated.head > 0.8 * plain.head and not plain.has(FindingKind.OUTPUT_DIFFERS)
