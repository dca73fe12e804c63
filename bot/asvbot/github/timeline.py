"""What has happened to a pull request, as GitHub's API tells it and no workflow can forge it."""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AliasPath, AwareDatetime, Field

from asvbot.github.client import explained
from asvbot.github.pulls import Pull
from asvbot.model import Frozen

# A workflow run is made some time after its push, when the branch may already have moved.
_LONGEST_DELAY = timedelta(minutes=5)


class Happening(Frozen):
    id: int
    event: str
    created_at: AwareDatetime
    commit_id: str | None = None
    by: Annotated[str, Field(validation_alias=AliasPath("actor", "login"))] = ""
    label_name: Annotated[str, Field(validation_alias=AliasPath("label", "name"))] = ""


def timeline(pull: Pull) -> list[Happening]:
    """Oldest first."""
    with explained("read the pull request's events"):
        found = map(Happening.model_validate, pull.pages(f"issues/{pull.number}/events"))
        return sorted(found, key=lambda happening: happening.id)


def was_head_at(pull: Pull, moment: datetime, seen_at: float | None) -> bool:
    """Whether the head is known not to have changed since `moment`. We saw it at `seen_at`.

    Commit dates can be forged. But a branch returns to a commit only by a force push, or while
    its pull request is closed, so one sighting since the last of those is enough.
    """
    jumps = [h for h in timeline(pull) if h.event in ("head_ref_force_pushed", "reopened")]
    last = jumps[-1] if jumps else None
    # GitHub's times are cut to the second.
    since = last.created_at + timedelta(seconds=1) if last else None
    if seen_at is not None and (since.timestamp() if since else 0) <= seen_at < moment.timestamp():
        return True
    if last and last.event != "reopened" and last.commit_id == pull.head_commit:
        return last.created_at < moment
    return any(
        started < moment and (since is None or started >= since + _LONGEST_DELAY)
        for started in pull.workflows_started()
    )
