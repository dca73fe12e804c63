"""Our one comment on a pull request, and the short replies that notify people."""

from contextlib import suppress

from github import UnknownObjectException
from github.IssueComment import IssueComment

from asvbot.github.board import Board
from asvbot.github.client import Unavailable, explained, persistently
from asvbot.github.pulls import Pull


def read(pull: Pull) -> Board | None:
    with explained("read the comments"):
        return next((Board.read(comment.body) for comment in _ours(pull)), None)


def write(pull: Pull, board: Board) -> str:
    """Creates or updates the comment, and returns its address."""
    return persistently(pull.access, lambda: _put(pull, board.body), "post the comment")


def reply(pull: Pull, text: str, key: str) -> None:
    """Posts a comment of its own, once for each `key`."""
    marker = f"\n<!-- asvbot-reply {key} -->"

    def post_once() -> None:
        same = (c for c in pull.remote.get_issue_comments() if (c.body or "").endswith(marker))
        if not any(c.user and c.user.login == pull.own_login for c in same):
            pull.remote.create_issue_comment(text.strip() + "\n" + marker)

    persistently(pull.access, post_once, "post a reply")


def _put(pull: Pull, body: str) -> str:
    ours = _ours(pull)
    if not ours:
        created = pull.remote.create_issue_comment(body)
        # With no lock, two jobs can each have found none. The first comment stays.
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
