"""Lets one job of the Action at a time change a pull request's comment.

A concurrency group would drop all but the last of the jobs that wait. A reaction can be made only
once, and GitHub says whether a request made it, so the job that makes it holds the lock.
"""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import requests
from github import GithubException

from asvbot.errors import AsvbotError
from asvbot.github.client import ACTIONS_LOGIN, Access, explained
from asvbot.github.pulls import Pull

# A job that has held it for so many seconds has died.
_LONGEST_HOLD, _LONGEST_HOLD_WITH_NO_PAUSES = 120, 15


@contextmanager
def locked(access: Access, repo: str, number: int) -> Iterator[Pull]:
    """The pull request, as it is once no other job is at work on it."""
    pull = Pull.open(access, repo, number)
    with explained("look up the token's account"):
        reaction = _take(pull) if pull.own_login == ACTIONS_LOGIN else None
    try:
        yield pull.refreshed() if reaction else pull
    finally:
        if reaction:
            _release(pull, reaction)


def _take(pull: Pull) -> int | None:
    """None where reactions are refused, which is no reason to withhold a result."""
    url, patience = f"{pull.remote.issue_url}/reactions", pull.access.patience
    longest = max(_LONGEST_HOLD_WITH_NO_PAUSES, _LONGEST_HOLD * patience)
    give_up_at, failures = time.monotonic() + 5 * longest, 0
    while time.monotonic() < give_up_at and failures < 3:
        try:
            status, _, text = pull.client.requester.requestJson(
                "POST", url, input={"content": "eyes"}
            )
        except (requests.RequestException, GithubException):
            status, text = 500, ""
        if status == 201:
            return int(json.loads(text)["id"])
        if status == 200:
            held = json.loads(text)
            if time.time() - datetime.fromisoformat(held["created_at"]).timestamp() > longest:
                _release(pull, held["id"])
        elif status < 500:
            break
        failures += status >= 500
        time.sleep(random.uniform(1, 2) * max(0.05, patience))
    return None


def _release(pull: Pull, reaction: int) -> None:
    with suppress(AsvbotError), explained("take back a reaction"):
        pull.call("DELETE", f"issues/{pull.number}/reactions/{reaction}")
