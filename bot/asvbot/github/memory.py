"""What we know of a pull request. The Action has no database, so it is hidden in our comment."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import model_validator

from asvbot.model import Frozen, Size

# How much a run decided: all, the share that the settings ask for, less, or a job gave nothing.
Coverage = Literal["", "all", "enough", "too-little", "no-result"]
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


class Regression(NamedTuple):
    """A tuple, because hundreds of them have to fit in a comment."""

    # A fault cannot be accepted. `unnamed` stands for regressions whose cases are not known.
    kind: Literal["slowdown", "fault", "unnamed"]
    key: str = ""
    # None where it is not known.
    size: Size | None = None
    on_gpu: bool = False
    # What `accept` would add to the acceptances.
    limit: float = 0.0
    limit_key: str = ""
    name: str = ""


class Memory(Frozen):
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

    standing: tuple[Regression, ...] = ()
    # The run that found the first of them, which is announced.
    worse_since: str = ""
    # The commit of the latest result. Of its runs, the last with no filter, and the very last.
    result_commit: str = ""
    coverage: Coverage = ""
    last_coverage: Coverage = ""
    # The ratio up to which each accepted slowdown holds.
    accepted: Mapping[str, float] = {}
    accepted_by: str = ""
    accepted_for: str = ""

    # By commit, the state and title of each check that GitHub failed to take.
    unsent: Mapping[str, tuple[CheckState, str]] = {}
    status_lines: int = 0

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """It had one flag for all regressions, and the outcome that `accept` would lead to."""
        if not isinstance(stored, dict) or not stored.keys() & {"is_worse", "outcome_if_accepted"}:
            return stored
        outcome, standing = str(stored.get("outcome_if_accepted")), []
        if stored.get("is_worse"):
            limits = stored.get("slowdowns")
            for key, limit in limits.items() if isinstance(limits, dict) else ():
                standing.append(Regression("slowdown", key, limit=limit))
            if outcome == "worse" or not standing:
                standing.append(Regression("unnamed"))
        coverage = {"clear": "all", "incomplete": "enough"}.get(outcome, "")
        return {**stored, "standing": standing, "coverage": coverage}

    def having(self, **changes: object) -> "Memory":
        return self.model_copy(update=changes)
