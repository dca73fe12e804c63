"""Our one comment on a pull request, and the short replies that notify people."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from github import UnknownObjectException
from github.IssueComment import IssueComment

from asvbot.github.board import Board
from asvbot.github.client import Unavailable, explained
from asvbot.github.pulls import Pull

T = TypeVar("T")
_ATTEMPTS = 3


def read(pull: Pull) -> Board | None:
    with explained("read the comments"):
        return next((Board.read(comment.body) for comment in _ours(pull)), None)


def write(pull: Pull, board: Board) -> str:
    """Creates or updates the comment, and returns its address."""
    return _persistently(pull, lambda: _put(pull, board.body))


def post(pull: Pull, text: str, commit: str) -> str | None:
    """Puts `text` in as the result for `commit`.

    Returns None, changing nothing, where that would replace a result for the current head
    with one for another commit.
    """
    board = read(pull) or Board()
    if commit != pull.head_commit == board.commit:
        return None
    return write(pull, replace(board, status="", result=text, commit=commit))


def reply(pull: Pull, text: str, key: str) -> None:
    """Posts a comment of its own, once for each `key`."""
    marker = f"\n<!-- asvbot-reply {key} -->"

    def post_once() -> None:
        same = (c for c in pull.remote.get_issue_comments() if (c.body or "").endswith(marker))
        if not any(c.user and c.user.login == pull.own_login for c in same):
            pull.remote.create_issue_comment(text.strip() + "\n" + marker)

    _persistently(pull, post_once)


def _persistently(pull: Pull, action: Callable[[], T]) -> T:
    """`action` must look first, as a POST that seemed to fail may have gone through."""
    for attempt in range(1, _ATTEMPTS):
        with suppress(Unavailable), explained("post the comment"):
            return action()
        time.sleep(attempt * pull.access.patience)
    with explained("post the comment"):
        return action()


def _put(pull: Pull, body: str) -> str:
    ours = _ours(pull)
    if not ours:
        created = pull.remote.create_issue_comment(body)
        # Two jobs of the Action can each have found none. The first comment stays.
        ours = _ours(pull) or [created]
    first, *twins = ours
    for twin in twins:
        with suppress(UnknownObjectException):
            twin.delete()
    try:
        if first.body != body:
            first.edit(body)
    except UnknownObjectException as error:
        raise Unavailable("The comment was deleted while it was being edited.") from error
    return first.html_url


def _ours(pull: Pull) -> list[IssueComment]:
    """Anyone can paste the marker, and our token could edit their comment."""
    marked = [c for c in pull.remote.get_issue_comments() if c.user and Board.read(c.body or "")]
    return [comment for comment in marked if comment.user.login == pull.own_login]
