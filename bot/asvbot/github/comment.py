"""Our one comment on a pull request, and the short replies that notify people."""

from contextlib import suppress

from github import UnknownObjectException
from github.IssueComment import IssueComment

from asvbot.github.board import Board
from asvbot.github.client import Unavailable, explained, persistently
from asvbot.github.pulls import Pull


class Comments:
    """They are listed once, and again only after a write whose fate is not known."""

    def __init__(self, pull: Pull) -> None:
        self._pull = pull
        self._listed: list[IssueComment] | None = None

    def read(self) -> Board | None:
        with explained("read the comments"):
            return next(filter(None, (Board.read(each.body) for each in self._ours())), None)

    def write(self, board: Board) -> str:
        """Creates or updates the comment, and returns its address."""
        return persistently(self._pull.access, lambda: self._put(board.body), "post the comment")

    def reply(self, text: str, key: str) -> None:
        """Posts a comment of its own, once for each `key`."""
        marker = f"\n<!-- asvbot-reply {key} -->"

        def post_once() -> None:
            if not any(each.body.endswith(marker) for each in self._ours()):
                self._create(f"{text.strip()}\n{marker}")

        persistently(self._pull.access, post_once, "post a reply")

    def _put(self, body: str) -> str:
        # Two `asvbot publish` at once can each make one. The first stays.
        first, *twins = [c for c in self._ours() if Board.read(c.body)] or [self._create(body)]
        for twin in twins:
            self._listed = None
            with suppress(UnknownObjectException):
                twin.delete()
        try:
            if first.body != body:
                first.edit(body)
        except UnknownObjectException as error:
            self._listed = None
            raise Unavailable("The comment was deleted while it was being edited.") from error
        return first.html_url

    def _create(self, body: str) -> IssueComment:
        before, self._listed = self._ours(), None
        self._listed = [*before, self._pull.remote.create_issue_comment(body)]
        return self._listed[-1]

    def _ours(self) -> list[IssueComment]:
        """Anyone can paste our markers, and our token could edit their comment."""
        if self._listed is None:
            every = self._pull.remote.get_issue_comments()
            marked = (c for c in every if c.user and "<!-- asvbot" in (c.body or ""))
            self._listed = [c for c in marked if c.user.login == self._pull.own_login]
        return self._listed
