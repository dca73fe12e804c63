"""Adds to each timed case what its inspection showed: its kernels, and whether it is right."""

from collections.abc import Iterator, Mapping, Sequence

from asvbot.measure.account import Account
from asvbot.measure.outputs import difference
from asvbot.measure.trial import Trial
from asvbot.model import Case, Finding, FindingKind, Side, Verdict
from asvbot.stats import dispatch

# One operation's trials, by backend.
Siblings = Mapping[str, Trial]


def siblings_of(trials: Sequence[Trial]) -> dict[Trial, Siblings]:
    rows: dict[object, dict[str, Trial]] = {}
    for trial in trials:
        rows.setdefault(trial.candidate.case.operation, {})[trial.candidate.case.backend] = trial
    return {trial: rows[trial.candidate.case.operation] for trial in trials}


def with_proof(case: Case, trial: Trial, siblings: Siblings) -> Case:
    accounts = trial.accounts
    kernels = {side: _kernels(account) for side, account in accounts.items()}
    if trial.cannot_run and accounts:
        # A side that skips the case, as a build without the library does, runs no kernel.
        kernels |= {side: {} for side, fault in trial.faults[-1].items() if fault.skipped}
    head = accounts.get("head")
    case = case.model_copy(update={"kernels": kernels, "work": head and head.work})
    case = case.with_findings(*dispatch.findings(case), *_wrong_outputs(trial, siblings))
    if case.verdict is Verdict.FASTER and case.has(FindingKind.OUTPUT_DIFFERS):
        return _undecided(case, "A time says nothing while the output is wrong.")
    error = next((account.error for account in accounts.values() if account.error), None)
    if error and case.verdict in (Verdict.FASTER, Verdict.UNCHANGED):
        return _undecided(case, f"Its output could not be checked:\n{error}")
    return case


def _undecided(case: Case, detail: str) -> Case:
    return case.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "detail": detail})


def _kernels(account: Account) -> Mapping[str, int]:
    if not account.reorder_is_kernel:
        return account.kernels
    return {k.replace(dispatch.REORDER, "oneDNN copy "): n for k, n in account.kernels.items()}


def _wrong_outputs(trial: Trial, siblings: Siblings) -> Iterator[Finding]:
    base, head = trial.accounts.get("base"), trial.accounts.get("head")
    if head is None:
        return
    changed = base and difference(head, base, same_types=True)
    wrong_now, wrong_before = (_against_reference(trial, siblings, s) for s in ("head", "base"))
    if wrong_now:
        # Where only the reference moved, its own row has the finding. Garbage never repeats.
        standing = bool(wrong_before) or (base is not None and not changed)
        yield Finding(kind=FindingKind.OUTPUT_DIFFERS, detail=wrong_now, on_base=standing)
    elif changed and not (wrong_before and _reference(trial, siblings, "head")):
        yield Finding(kind=FindingKind.OUTPUT_DIFFERS, detail=f"from base: {changed}")


def _reference(trial: Trial, siblings: Siblings, side: Side) -> tuple[str, Account] | None:
    """The first of the case's references that has outputs, unless that is the case itself."""
    for name in trial.accounts[side].references if side in trial.accounts else ():
        other = siblings.get(name)
        if other is trial:
            break
        if other and (account := other.accounts.get(side)) and account.outputs:
            return name, account
    return None


def _against_reference(trial: Trial, siblings: Siblings, side: Side) -> str | None:
    if reference := _reference(trial, siblings, side):
        name, expected = reference
        found = difference(trial.accounts[side], expected, same_types=False)
        return found and f"from {name}: {found}"
    return None
