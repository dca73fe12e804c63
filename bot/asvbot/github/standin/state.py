"""What the stand-in holds: one repository, kept in a real git repository."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from asvbot.git import Repository


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Account:
    login: str
    # By scope, as a workflow gives them. None allows everything.
    permissions: Mapping[str, str] | None = None

    def may(self, scope: str, level: str) -> bool:
        return self.permissions is None or self.permissions.get(scope) in (level, "write")

    @property
    def is_app(self) -> bool:
        return self.login.endswith("[bot]")


@dataclass
class PullRequest:
    number: int
    title: str
    base: str
    head: str
    state: str = "open"
    is_draft: bool = False
    is_fork: bool = False
    author: str = ""
    labels: list[str] = field(default_factory=list)
    # Each has `id`, `event`, `by` and `created_at`, and may have `label` or `commit_id`.
    events: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Comment:
    id: int
    pull: int
    author: str
    body: str
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)
    reactions: list[str] = field(default_factory=list)


@dataclass
class State:
    full_name: str
    git: Repository
    # By token.
    accounts: dict[str, Account] = field(default_factory=dict)
    pulls: dict[int, PullRequest] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)
    # The role of each login that has one.
    roles: dict[str, str] = field(default_factory=dict)
    # Each as it was sent, with later edits.
    check_runs: list[dict[str, Any]] = field(default_factory=list)
    statuses: list[dict[str, Any]] = field(default_factory=list)
    issues: list[dict[str, Any]] = field(default_factory=list)
    workflow_runs: list[dict[str, Any]] = field(default_factory=list)
    # Oldest first, each with `id` and `key`.
    caches: list[dict[str, Any]] = field(default_factory=list)
    # The repository's own set-up.
    labels: list[str] = field(default_factory=list)
    required_checks: list[str] = field(default_factory=list)
    is_private: bool = False
    allowed_actions: str = "all"
    ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    requests_left: int = 5000
    created_at: str = field(default_factory=now)

    def open_pull(self, title: str, base: str, head: str) -> int:
        number = len(self.pulls) + 1
        self.pulls[number] = PullRequest(number, title, base, head)
        # Symbolic, so that it follows pushes as GitHub's does.
        self.git.run("symbolic-ref", f"refs/pull/{number}/head", f"refs/heads/{head}")
        return number

    def add_event(self, pull: int, event: str, by: str, **more: str) -> None:
        made = {"id": next(self.ids), "event": event, "by": by, "created_at": now()}
        self.pulls[pull].events.append(made | more)

    def source_of(self, pull: PullRequest) -> str:
        return "contributor/fork" if pull.is_fork else self.full_name

    def add_comment(self, pull: int, author: str, body: str) -> Comment:
        comment = Comment(next(self.ids), pull, author, body)
        self.comments.append(comment)
        return comment
