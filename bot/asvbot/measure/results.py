"""Makes each case's result, once, from all that is known of it."""

from collections import Counter
from typing import NamedTuple

from asvbot import interruption
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.suite.matching import Candidate
from asvbot.model import (
    OUT_OF_BUDGET,
    STOPPED,
    Case,
    Finding,
    FindingKind,
    SideName,
    Verdict,
    percent_change,
)
from asvbot.plan.reach import UNTRACED
from asvbot.stats.failures import blames_head, is_as_on_base
from asvbot.stats.verdicts import apply, unaffected


class Result(NamedTuple):
    case: Case
    # What gave its figures, and can be run again.
    candidate: Candidate


def case_from(evidence: Evidence) -> Case:
    candidate, faults, reach = evidence.candidate, evidence.constant_faults, evidence.reach
    if evidence.cannot_run or (len(evidence.failures) > 1 and faults and not evidence.pairs):
        return candidate.failing(faults)
    if pairs := evidence.agreeing_pairs:
        return unaffected(candidate.case, pairs)
    case = apply(evidence.case, evidence.judgement)
    update: dict[str, object] = {"reached_by": "" if reach is UNTRACED else reach.reason}
    if evidence.has_only_moved and case.ratio:
        moved = Finding(kind=FindingKind.CODE_MOVED, detail=percent_change(case.ratio))
        update |= {"verdict": Verdict.UNAFFECTED, "findings": (moved,)}
    elif case.verdict is Verdict.INCONCLUSIVE:
        update["detail"] = _why_undecided(evidence)
    case = case.model_copy(update=update)
    if evidence.threads_left == (frozenset(["head"]),) * 2:
        case = case.with_findings(Finding(kind=FindingKind.THREAD_LEFT_RUNNING))
    return case.with_findings(_fails_sometimes(evidence)) if evidence.failures else case


def _why_undecided(evidence: Evidence) -> str:
    if evidence.wants_visit(for_its_family=False) and evidence.judgement.is_open:
        return STOPPED if interruption.received() else OUT_OF_BUDGET
    if evidence.failures and evidence.judgement.is_open:
        return f"It fails too often:\n{next(iter(evidence.failures[-1].values())).detail}"
    return "Too noisy to decide on this machine."


def _fails_sometimes(evidence: Evidence) -> Finding:
    failures = evidence.failures
    counts = Counter(side for faults in failures for side in faults)
    side: SideName = "head" if counts["head"] else "base"
    fault = next(faults[side] for faults in failures if side in faults)
    visits, cause = len(failures) + len(evidence.pairs), fault.detail.rpartition("\n")[2]
    detail = f"{counts[side]} of {visits} on {side}: {cause}"
    if blames_head(*evidence.lone_failures):
        return Finding(kind=FindingKind.FAILS_ON_HEAD, detail=detail)
    on_base = bool(counts["base"]) and is_as_on_base(*evidence.lone_failures)
    return Finding(kind=FindingKind.FAILS_SOMETIMES, detail=detail, on_base=on_base)
