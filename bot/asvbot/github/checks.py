"""The check that can gate a merge: a check run, a commit status, or both.

A check belongs to a commit, which several pull requests can share. So each of ours names the pull
request that it was set for.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from asvbot.github.client import ACTIONS_LOGIN, explained, persistently
from asvbot.github.memory import CheckState
from asvbot.github.pulls import Pull

NAME = "asvbot"
PASSING = ("success", "neutral", "skipped")

_STATUSES = {
    **dict.fromkeys(("unasked", "queued"), "pending"),
    **dict.fromkeys(PASSING, "success"),
    **dict.fromkeys(("action_required", "cancelled"), "error"),
    "failure": "failure",
}
_LONGEST_TITLE, _MOST_SUMMARY_BYTES = 140, 65_535


@dataclass(frozen=True)
class Check:
    commit: str
    state: CheckState
    title: str
    summary: str
    link: str = ""


@dataclass(frozen=True)
class Earlier:
    """A check of ours that a commit has."""

    id: int
    # 0 if it names none.
    pull: int
    # Empty while a check run is open.
    conclusion: str


def earlier(pull: Pull, commit: str, known: int | None = None) -> list[Earlier]:
    """Oldest first. `known` is a check run of ours from before they were marked as such."""
    with explained("read the commit's checks", "`checks: write`, or `statuses: write`"):
        found = _check_runs(pull, commit, known) if _is_app(pull) else _statuses(pull, commit)
        return sorted(found, key=lambda each: each.id)


def has_passed(pull: Pull, commit: str) -> bool:
    return any(each.conclusion in PASSING for each in earlier(pull, commit)[-1:])


def writes(pull: Pull, check: Check, known: int | None = None) -> Iterator[Callable[[], None]]:
    if _is_app(pull):
        write = partial(_put_check_run, pull, check, known)
        yield partial(persistently, pull.access, write, "set the check", "`checks: write`")
    # A pull request's own job can be a check run of this name from Actions, but not a status.
    # Where there are both, GitHub requires both.
    if not _is_app(pull) or pull.own_login == ACTIONS_LOGIN:
        description = _cut(f"#{pull.number}: {check.title}")
        status = {"context": NAME, "state": _STATUSES[check.state], "description": description}
        status |= {"target_url": check.link} if check.link else {}
        write = partial(pull.call, "POST", f"statuses/{check.commit}", status)
        yield partial(persistently, pull.access, write, "set the status", "`statuses: write`")


def _is_app(pull: Pull) -> bool:
    return pull.own_login.endswith("[bot]")


def _cut(title: str) -> str:
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"


def _put_check_run(pull: Pull, check: Check, known: int | None) -> None:
    summary = check.summary.encode()[:_MOST_SUMMARY_BYTES].decode(errors="ignore")
    body: dict[str, Any] = {"name": NAME, "external_id": f"{NAME}#{pull.number}"}
    body |= {"output": {"title": _cut(check.title), "summary": summary}}
    body |= {"details_url": check.link} if check.link else {}
    is_open = check.state in ("unasked", "queued")
    body |= {"status": "queued"} if is_open else {"status": "completed", "conclusion": check.state}
    *_, latest = None, *earlier(pull, check.commit, known)
    # GitHub counts the latest, and one that has ended cannot be opened again.
    if latest and latest.pull in (0, pull.number) and not (is_open and latest.conclusion):
        pull.call("PATCH", f"check-runs/{latest.id}", body)
    else:
        pull.call("POST", "check-runs", {**body, "head_sha": check.commit})


def _check_runs(pull: Pull, commit: str, known: int | None) -> Iterator[Earlier]:
    query = f"check_name={NAME}&filter=all&per_page=100"
    for run in pull.call("GET", f"commits/{commit}/check-runs?{query}")["check_runs"]:
        mark = re.fullmatch(rf"{NAME}(?:#(\d+))?", run["external_id"] or "")
        is_by_us = f"{(run['app'] or {}).get('slug')}[bot]" == pull.own_login
        if is_by_us and (mark or run["id"] == known):
            yield Earlier(run["id"], int((mark and mark[1]) or 0), run["conclusion"] or "")


def _statuses(pull: Pull, commit: str) -> Iterator[Earlier]:
    for status in pull.pages(f"commits/{commit}/statuses"):
        if status["context"] == NAME and (status["creator"] or {}).get("login") == pull.own_login:
            mark = re.match(r"#(\d+): ", status["description"] or "")
            yield Earlier(status["id"], int(mark[1]) if mark else 0, status["state"])
