"""The check that can gate a merge: a check run, or a commit status for a personal token."""

from typing import Any, Literal

from asvbot.github.client import explained
from asvbot.github.pulls import Pull

NAME = "asvbot"

State = Literal["queued", "success", "failure", "neutral", "cancelled", "skipped"]
# A status has no neutral state, and an undecided run must not be green.
_STATUSES = {"queued": "pending", "neutral": "error", "cancelled": "error", "skipped": "success"}


def report(
    pull: Pull, commit: str, state: State, title: str, link: str = "", check: int | None = None
) -> int | None:
    """Updates the check run `check`, or makes one. Returns its id."""
    request, repository = pull.client.requester.requestJsonAndCheck, pull.repository.url
    title = title if len(title) <= 140 else title[:139] + "…"
    with explained("set the check", needs="`checks: write`, or `statuses: write`"):
        if not pull.own_login.endswith("[bot]"):
            status = {"context": NAME, "state": _STATUSES.get(state, state), "description": title}
            status |= {"target_url": link} if link else {}
            request("POST", f"{repository}/statuses/{commit}", input=status)
            return None
        body: dict[str, Any] = {"name": NAME, "output": {"title": title, "summary": title}}
        body |= {"details_url": link} if link else {}
        done = {"status": "completed", "conclusion": state}
        body |= {"status": "queued"} if state == "queued" else done
        if check:
            request("PATCH", f"{repository}/check-runs/{check}", input=body)
            return check
        _, created = request("POST", f"{repository}/check-runs", input={**body, "head_sha": commit})
        return int(created["id"])
