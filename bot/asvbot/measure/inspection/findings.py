"""Adds to each timed case what its inspection showed: its kernels, and whether it is right."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from asvbot.measure.inspection.account import Account
from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.garbage import garbage_findings
from asvbot.measure.inspection.outputs import difference
from asvbot.model import SIDES, Case, Finding, FindingKind, Operation, SideName, Verdict
from asvbot.stats import dispatch

# One operation's inspections, by backend.
Siblings = Mapping[str, Inspection]


def by_operation(inspections: Iterable[Inspection]) -> dict[Operation, dict[str, Inspection]]:
    rows: dict[Operation, dict[str, Inspection]] = defaultdict(dict)
    for inspection in inspections:
        case = inspection.candidate.case
        rows[case.operation][case.backend] = inspection
    return rows


def with_findings(case: Case, inspection: Inspection, siblings: Siblings) -> Case:
    accounts = inspection.accounts
    kernels = {side: _kernels(account) for side, account in accounts.items()}
    if accounts and not case.pairs:
        # A side that skips the case, as a build without the library does, runs no kernel.
        kernels |= {side: {} for side, fault in inspection.faults.items() if fault.skipped}
    head = accounts.get("head")
    memory = {side: each.peak for side, each in accounts.items() if each.peak is not None}
    facts = {"kernels": kernels, "work": head and head.work, "memory": memory}
    case = case.model_copy(update={**facts, "unchecked": _unchecked(case, inspection)})
    case = case.with_findings(*dispatch.findings(case), *_wrong_outputs(inspection, siblings))
    case = case.with_findings(*garbage_findings(case, inspection))
    if case.verdict is Verdict.FASTER and case.has(FindingKind.OUTPUT_DIFFERS):
        return _undecided(case, "A time says nothing while the output is wrong.")
    is_unvisited = case.verdict is Verdict.INCONCLUSIVE and not (case.pairs or case.findings)
    if is_unvisited and [*inspection.faults] == ["head"]:
        *trace, cause = inspection.faults["head"].detail.strip().split("\n")
        return _undecided(case, "\n".join([*trace, f"An untimed call failed on head: {cause}"]))
    error = next((account.error for account in accounts.values() if account.error), None)
    if error and case.verdict in (Verdict.FASTER, Verdict.UNCHANGED, Verdict.UNAFFECTED):
        return _undecided(case, f"Its output could not be checked:\n{error}")
    return case


def _unchecked(case: Case, inspection: Inspection) -> tuple[str, ...]:
    """The time ran out, or the case fails with the libraries' logs on."""
    is_compared = case.pairs or case.verdict is Verdict.INCONCLUSIVE
    if not (is_compared and inspection.candidate.entry.is_inspectable):
        return ()
    sound = {side for side, account in inspection.accounts.items() if not account.error}
    # A failure that the timed calls repeated has a finding of its own.
    has_finding = case.has(FindingKind.FAILS_SOMETIMES) or case.has(FindingKind.FAILS_ON_HEAD)
    if sound == {"base"} and case.pairs and not has_finding:
        return ("head",)
    if len(inspection.accounts) < len(SIDES):
        return ("kernels",)
    return ("memory",) * any(each.peak is None for each in inspection.accounts.values())


def _undecided(case: Case, detail: str) -> Case:
    return case.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "detail": detail})


def _kernels(account: Account) -> Mapping[str, int]:
    if not account.reorder_is_kernel:
        return account.kernels
    return {k.replace(dispatch.REORDER, "oneDNN copy "): n for k, n in account.kernels.items()}


def _wrong_outputs(inspection: Inspection, siblings: Siblings) -> Iterator[Finding]:
    base, head = inspection.accounts.get("base"), inspection.accounts.get("head")
    if head is None:
        return
    changed = base and difference(head, base, same_types=True)
    wrong_now, wrong_before = (
        _against_reference(inspection, siblings, s) for s in ("head", "base")
    )
    if wrong_now:
        # Where only the reference moved, its own row has the finding. Garbage never repeats.
        standing = bool(wrong_before) or (base is not None and not changed)
        yield Finding(kind=FindingKind.OUTPUT_DIFFERS, detail=wrong_now, on_base=standing)
    elif changed and not (wrong_before and reference_of(inspection, siblings, "head")):
        yield Finding(kind=FindingKind.OUTPUT_DIFFERS, detail=f"from base: {changed}")


def reference_of(
    inspection: Inspection, siblings: Siblings, side: SideName
) -> tuple[str, Account] | None:
    """The first of the case's references that has outputs, unless that is the case itself."""
    for name in inspection.accounts[side].references if side in inspection.accounts else ():
        other = siblings.get(name)
        if other is inspection:
            break
        if other and (account := other.accounts.get(side)) and account.outputs:
            return name, account
    return None


def _against_reference(inspection: Inspection, siblings: Siblings, side: SideName) -> str | None:
    if reference := reference_of(inspection, siblings, side):
        name, expected = reference
        found = difference(inspection.accounts[side], expected, same_types=False)
        return found and f"from {name}: {found}"
    return None
