"""May this pass? The exit status, the headline and the check all print this one answer."""

from dataclasses import dataclass
from enum import StrEnum

from asvbot.errors import ExitStatus
from asvbot.judge.ledger import Ledger
from asvbot.judge.reasons import Reason, Scope
from asvbot.model import Report


class State(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


_EXIT_STATUSES = {
    State.PASS: ExitStatus.OK,
    State.FAIL: ExitStatus.WORSE,
    State.UNKNOWN: ExitStatus.UNKNOWN,
}


@dataclass(frozen=True)
class Decision:
    # All that stands in the way of a pass.
    reasons: tuple[Reason, ...]

    @property
    def state(self) -> State:
        if any(reason.is_regression for reason in self.reasons):
            return State.FAIL
        return State.UNKNOWN if self.reasons else State.PASS

    @property
    def exit_status(self) -> ExitStatus:
        return _EXIT_STATUSES[self.state]


def decide(ledger: Ledger, commit: str) -> Decision:
    """For a pull request whose head is that commit."""
    ledger = ledger if ledger.result_commit == commit else ledger.with_no_run_of(commit)
    reasons = (*ledger.standing, *ledger.doubts)
    is_explained = ledger.standing or any(each.is_about_run for each in ledger.doubts)
    if not (ledger.is_covered or is_explained):
        reasons += (Reason("partial"),)
    return Decision(reasons)


def decide_run(result: Report | str, ledger: Ledger | None = None) -> Decision:
    """For one run by itself. Of the `ledger`, only its accepted slowdowns count."""
    before = Ledger(accepted=ledger.accepted if ledger else {})
    return decide(before.after_result("", result, Scope()), "")
