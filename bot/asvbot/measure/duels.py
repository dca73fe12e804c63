"""One backend against another on head's build, sampled in pairs as base and head are."""

from collections.abc import Mapping

from asvbot.measure.lab import Lab
from asvbot.measure.proof import Siblings
from asvbot.measure.suite import Candidate, Target
from asvbot.measure.trial import Trial
from asvbot.model import Case, Finding, FindingKind, Side, Verdict
from asvbot.stats.dispatch import promised_library, runs_as_named

# Two implementations are never equal to within a few percent, and nobody needs to hear that.
THRESHOLD = 0.1


def duel(challenger: Trial, holder: Trial) -> Trial:
    """A trial whose `base` is the holder's case, and whose `head` is the challenger's."""
    case = challenger.candidate.case
    case = case.model_copy(update={"threshold": THRESHOLD})
    targets: dict[Side, Target] = {
        "base": holder.candidate.targets["head"],
        "head": challenger.candidate.targets["head"],
    }
    return Trial(Candidate(case, targets), against=holder.candidate.case.backend)


def with_fallback_findings(
    cases: Mapping[Trial, Case], siblings: Mapping[Trial, Siblings], lab: Lab
) -> dict[Trial, Case]:
    """Marks the accelerated cases that lose to their fallback."""
    suspects = {}
    for trial, case in cases.items():
        account = trial.accounts.get("head")
        plain = siblings[trial].get(account.fallback or "") if account else None
        if plain and plain in cases and plain is not trial and _may_lose(case, cases[plain]):
            suspects[trial] = duel(trial, plain)
    marked = dict(cases)
    if suspects and lab.seconds_left > 0:
        lab.observer.stage(f"Timing {len(suspects)} cases against their fallback")
        results, _ = lab.head_against_itself().run(list(suspects.values()))
        for (trial, contest), result in zip(suspects.items(), results, strict=True):
            if result.verdict is Verdict.SLOWER and result.ratio:
                detail = f"{result.ratio:.3g}x the time of {contest.against}"
                finding = Finding(kind=FindingKind.SLOWER_THAN_FALLBACK, detail=detail)
                marked[trial] = cases[trial].with_findings(finding)
    return marked


def _may_lose(accelerated: Case, plain: Case) -> bool:
    """Their times so far were taken apart, so they only pick the suspects."""
    is_accelerated = promised_library(accelerated.backend) and runs_as_named(accelerated)
    if not (is_accelerated and accelerated.head and plain.head):
        return False
    return accelerated.head > 0.8 * plain.head and not plain.has(FindingKind.OUTPUT_DIFFERS)
