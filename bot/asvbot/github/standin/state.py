"""What the stand-in holds: one repository, kept in a real git repository."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from asvbot.git import Repository


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Account:
    login: str
    can_write: bool = True

    @property
    def is_app(self) -> bool:
        return self.login.endswith("[bot]")


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    base: str
    head: str


@dataclass
class Comment:
    id: int
    pull: int
    author: str
    body: str
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)


@dataclass
class State:
    full_name: str
    git: Repository
    # By token.
    accounts: dict[str, Account] = field(default_factory=dict)
    pulls: dict[int, PullRequest] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)
    requests_left: int = 5000
    created_at: str = field(default_factory=now)

    def open_pull(self, title: str, base: str, head: str) -> int:
        number = len(self.pulls) + 1
        self.pulls[number] = PullRequest(number, title, base, head)
        # Symbolic, so that it follows pushes as GitHub's does.
        self.git.run("symbolic-ref", f"refs/pull/{number}/head", f"refs/heads/{head}")
        return number

    def add_comment(self, pull: int, author: str, body: str) -> Comment:
        comment = Comment(1 + max((c.id for c in self.comments), default=0), pull, author, body)
        self.comments.append(comment)
        return comment
