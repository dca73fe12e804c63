"""Our one comment on a pull request."""

import re
import time

from github import GithubException
from github.IssueComment import IssueComment

from asvbot.github.client import Unavailable, explained
from asvbot.github.pulls import Pull

# GitHub takes 65,536 characters. Counting bytes is never more lenient; the rest is the marker's.
MOST_BYTES = 65_536 - 100

# At the very end, so that a quoted reply does not carry it.
_MARKER = re.compile(r"^<!-- asvbot (\w*) -->\s*\Z", re.MULTILINE)
_ATTEMPTS = 3


def post(pull: Pull, text: str, commit: str) -> str | None:
    """Creates or updates the comment, and returns its address.

    Returns None, changing nothing, where that would replace a result for the current head
    with one for another commit.
    """
    body = f"{text}\n<!-- asvbot {re.sub('[^0-9a-f]', '', commit)[:64]} -->"
    for attempt in range(1, _ATTEMPTS):
        try:
            return _put(pull, body, commit)
        except Unavailable:
            # Each attempt looks first, as a POST that seemed to fail may have gone through.
            time.sleep(attempt * pull.access.patience)
    return _put(pull, body, commit)


def _put(pull: Pull, body: str, commit: str) -> str | None:
    with explained("post the comment"):
        ours = _find(pull)
        if ours is None:
            return pull.remote.create_issue_comment(body).html_url
        if commit != pull.head_commit and _MARKER.findall(ours.body) == [pull.head_commit]:
            return None
        if ours.body != body:
            ours.edit(body)
        return ours.html_url


def _find(pull: Pull) -> IssueComment | None:
    """Anyone can paste the marker, and our token could edit their comment."""
    marked = [
        c for c in pull.remote.get_issue_comments() if c.user and _MARKER.search(c.body or "")
    ]
    login = _own_login(pull) if marked else None
    return next((comment for comment in marked if comment.user.login == login), None)


def _own_login(pull: Pull) -> str:
    try:
        return pull.client.get_user().login
    except GithubException as error:
        if error.status != 403:
            raise
    # Actions and App tokens are refused /user.
    _, reply = pull.client.requester.graphql_query("query { viewer { login } }", {})
    return str(reply["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"
