"""A decision, in the few words and counts that a headline has."""

from collections import Counter

from asvbot.judge.acceptances import identity
from asvbot.judge.decision import Decision, State
from asvbot.model import FindingKind, Report, Verdict


def outcome_of(decision: Decision) -> str:
    """`unmeasured` is an unknown for want of anything to compare."""
    if decision.state is not State.UNKNOWN:
        return "clear" if decision.state is State.PASS else "worse"
    is_empty = any(reason.kind == "nothing-compared" for reason in decision.reasons)
    return "unmeasured" if is_empty else "incomplete"


def count_reasons(decision: Decision) -> Counter[str]:
    """By kind. A slowdown that also has a finding counts once."""
    slower = {reason.key for reason in decision.reasons if reason.kind == "slowdown"}
    return Counter(r.kind for r in decision.reasons if r.kind != "finding" or r.key not in slower)


def count_passing(report: Report, decision: Decision) -> Counter[str]:
    """The cases that are no reason for it, by verdict."""
    blocking, counts = {reason.key for reason in decision.reasons}, Counter[str]()
    running = {case.backend for case in report.cases if case.verdict is not Verdict.SKIPPED}
    for case in (case for case in report.cases if identity(case) not in blocking):
        # A backend that the machine lacks is named in the footer.
        if not case.backend or case.backend in running:
            counts["accepted" if case.accepted else case.verdict] += 1
        counts["wrong-on-base"] += case.has(FindingKind.OUTPUT_DIFFERS)
    for family in (family for family in report.families if identity(family) not in blocking):
        counts["accepted" if family.accepted else f"shifts-{family.verdict}"] += 1
    counts["imports-grew"] = sum(bool(e.brought_by) and not e.is_worse for e in report.imports)
    return counts
