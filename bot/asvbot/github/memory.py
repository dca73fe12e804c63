"""What we know of a pull request. The Action has no database, so it is hidden in our comment."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import model_validator

from asvbot.choices import Size
from asvbot.judge.decision import decide
from asvbot.judge.ledger import Ledger
from asvbot.judge.reasons import Reason
from asvbot.model import Frozen

# `unasked` is for a commit that waits for a maintainer.
CheckState = Literal[
    "unasked", "queued", "success", "neutral", "skipped", "failure", "action_required", "cancelled"
]


class Run(Frozen):
    id: str
    commit: str
    phase: Literal["open", "done", "cancelled"] = "open"
    is_partial: bool = False
    size: Size = Size.QUICK
    on_gpu: bool = False
    # Only in format 1, whose check runs had no mark to find them by.
    check: int | None = None
    # In Actions: the workflow run that holds its jobs, and the labelling that asked for it.
    workflow_run: int = 0
    timeline_id: int = 0


class Memory(Ledger):
    run: Run | None = None
    # The events that have had their effect, and the time of the last order that a person gave.
    handled: tuple[str, ...] = ()
    ordered_at: float = 0.0
    timeline_id: int = 0
    # The head that we last saw, and since when.
    seen: str = ""
    seen_at: float = 0.0
    last_seconds: float = 0.0
    base_branch: str = ""

    # The run that found the first of the standing regressions, which is announced.
    worse_since: str = ""
    accepted_by: str = ""
    accepted_for: str = ""

    # By commit, the state and title of each check that GitHub failed to take.
    unsent: Mapping[str, tuple[CheckState, str]] = {}
    status_lines: int = 0

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_formats(cls, stored: Any) -> Any:
        return _from_format_2(_from_format_1(stored)) if isinstance(stored, dict) else stored

    @property
    def is_running(self) -> bool:
        return self.run is not None and self.run.phase == "open"

    def blocks(self, commit: str) -> bool:
        """Whether what is known, or a run that is still open, speaks against a passing check."""
        is_running = self.run and self.run.commit == commit and self.run.phase == "open"
        is_known = self.standing or self.result_commit == commit
        return bool(is_running or (is_known and decide(self, commit).reasons))


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It had one flag for all regressions, and the outcome that `accept` would lead to."""
    if not stored.keys() & {"is_worse", "outcome_if_accepted"}:
        return stored
    outcome, standing = str(stored.get("outcome_if_accepted")), []
    if stored.get("is_worse"):
        limits = stored.get("slowdowns")
        for key, limit in limits.items() if isinstance(limits, dict) else ():
            standing.append(Reason("slowdown", key, limit=limit))
        if outcome == "worse" or not standing:
            standing.append(Reason("unnamed"))
    coverage = {"clear": "all", "incomplete": "enough"}.get(outcome, "")
    return {**stored, "standing": standing, "coverage": coverage}


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """It named no doubts, and had how much the last whole run, and the very last, had decided."""
    whole, last = (str(stored.get(key, "")) for key in ("coverage", "last_coverage"))
    if not (whole or last):
        return stored
    doubts = [Reason("no-result")] * (last == "no-result")
    doubts += [Reason("unbounded")] * bool({whole, last} & {"enough", "too-little"})
    return {**stored, "is_covered": whole not in ("", "no-result"), "doubts": doubts}
