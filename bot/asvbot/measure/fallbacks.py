"""One backend against another on head's build, sampled in pairs as base and head are."""

from collections.abc import Mapping

from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import by_operation
from asvbot.measure.run import Run
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Finding, FindingKind, Verdict, percent_change
from asvbot.stats.dispatch import promised_library, runs_as_named

# Two implementations are never equal to within a few percent, and nobody needs to hear that.
_THRESHOLD = 0.1


def against(candidate: Candidate, baseline: Candidate) -> Candidate:
    """The candidate, with the baseline's case in base's place."""
    case = candidate.case.model_copy(update={"threshold": _THRESHOLD})
    return Candidate(case, {"base": baseline.targets["head"], "head": candidate.targets["head"]})


def with_fallback_findings(
    cases: Mapping[Candidate, Case], inspections: Mapping[Candidate, Inspection], run: Run
) -> dict[Candidate, Case]:
    """Marks the accelerated cases that lose to their fallback."""
    siblings, fallbacks = by_operation(inspections[each] for each in cases), {}
    for candidate, case in cases.items():
        account = inspections[candidate].accounts.get("head")
        plain = siblings[case.operation].get(account.fallback or "") if account else None
        if plain and plain.candidate is not candidate and _may_lose(case, cases[plain.candidate]):
            fallbacks[candidate] = plain.candidate
    results = [each.case for each in fallbacks]
    if fallbacks and run.deadline.seconds_left > 0:
        run.session.observer.stage(f"Timing {len(fallbacks)} cases against their fallback")
        results = run.on_head_alone().measure([against(*both) for both in fallbacks.items()])
    marked = dict(cases)
    for (candidate, fallback), result in zip(fallbacks.items(), results, strict=True):
        case = cases[candidate]
        if result.verdict is Verdict.SLOWER and result.ratio:
            detail = f"{percent_change(result.ratio)} from {fallback.case.backend}"
            finding = Finding(kind=FindingKind.SLOWER_THAN_FALLBACK, detail=detail)
            marked[candidate] = case.with_findings(finding)
        elif result.verdict not in (Verdict.UNCHANGED, Verdict.FASTER):
            marked[candidate] = case.model_copy(update={"unchecked": (*case.unchecked, "fallback")})
    return marked


def _may_lose(accelerated: Case, plain: Case) -> bool:
    """Their times so far were taken apart, so they only pick the suspects."""
    is_accelerated = promised_library(accelerated.backend) and runs_as_named(accelerated)
    if not (is_accelerated and accelerated.head and plain.head):
        return False
    return accelerated.head > 0.8 * plain.head and not plain.has(FindingKind.OUTPUT_DIFFERS)
