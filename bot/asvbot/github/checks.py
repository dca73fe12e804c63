"""The check that can gate a merge: a check run, a commit status, or both."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from asvbot.github.client import ACTIONS_LOGIN, persistently
from asvbot.github.memory import CheckState
from asvbot.github.pulls import Pull

NAME = "asvbot"

_STATUSES = {
    **dict.fromkeys(("unasked", "queued"), "pending"),
    **dict.fromkeys(("success", "neutral", "skipped"), "success"),
    **dict.fromkeys(("action_required", "cancelled"), "error"),
    "failure": "failure",
}


def writes(
    pull: Pull, commit: str, state: CheckState, title: str, link: str = "", known: int | None = None
) -> Iterator[Callable[[], None]]:
    """`known` is a check run of ours from before they were marked as such."""
    title = title if len(title) <= 140 else title[:139] + "…"
    is_app = pull.own_login.endswith("[bot]")
    if is_app and state != "unasked":
        write = partial(_put_check_run, pull, commit, state, title, link, known)
        yield partial(persistently, pull.access, write, "set the check", "`checks: write`")
    # A pull request's own job can be a check run of this name from Actions, but not a status.
    # Where there are both, GitHub requires both.
    if not is_app or pull.own_login == ACTIONS_LOGIN:
        status = {"context": NAME, "state": _STATUSES[state], "description": title}
        status |= {"target_url": link} if link else {}
        write = partial(pull.call, "POST", f"statuses/{commit}", status)
        yield partial(persistently, pull.access, write, "set the status", "`statuses: write`")


def _put_check_run(
    pull: Pull, commit: str, state: CheckState, title: str, link: str, known: int | None
) -> None:
    body: dict[str, Any] = {"name": NAME, "external_id": NAME}
    body |= {"output": {"title": title, "summary": title}}
    body |= {"details_url": link} if link else {}
    is_open = state == "queued"
    body |= {"status": "queued"} if is_open else {"status": "completed", "conclusion": state}
    listed = pull.call(
        "GET", f"commits/{commit}/check-runs?check_name={NAME}&filter=all&per_page=100"
    )
    ours = [
        run
        for run in listed["check_runs"]
        if run["external_id"] == NAME or run["id"] == known
        if f"{(run['app'] or {}).get('slug')}[bot]" == pull.own_login
    ]
    latest = max(ours, key=lambda run: run["id"], default=None)
    # One that has ended cannot be opened again.
    if latest and not (is_open and latest["status"] == "completed"):
        pull.call("PATCH", f"check-runs/{latest['id']}", body)
    else:
        pull.call("POST", "check-runs", {**body, "head_sha": commit})
