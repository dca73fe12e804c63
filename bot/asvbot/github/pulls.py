"""One pull request: its commits, and the files on its base branch."""

import base64
import itertools
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any
from urllib.parse import quote

from github import Github, UnknownObjectException
from github.ContentFile import ContentFile
from github.PaginatedList import PaginatedList
from github.PullRequest import PullRequest
from github.Repository import Repository

from asvbot.config.toml import require_within_limit
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.client import Access, explained, own_login, persistently

_MOST_FILES_LISTED, _PAGE = 3000, 100


@dataclass(frozen=True)
class Pull:
    access: Access
    client: Github
    repository: Repository
    remote: PullRequest
    # No later than `remote` was read.
    read_at: float

    @classmethod
    def open(cls, access: Access, repo: str, number: int) -> "Pull":
        require_repo_name(repo)
        client, now = access.connect(), time.time()
        with explained(f"read pull request {number} of {repo}"):
            remote = _read(client, repo, number)
        return cls(access, client, remote.base.repo, remote, now)

    def other(self, number: int) -> "Pull":
        """Another pull request of this repository."""
        with explained(f"read pull request {number}"):
            return replace(self, remote=_read(self.client, self.repository.full_name, number))

    def call(self, method: str, path: str, body: object = None) -> Any:
        """For what PyGithub lacks, or would spend further requests on."""
        url = f"{self.repository.url}/{path}"
        return self.client.requester.requestJsonAndCheck(method, url, input=body)[1]

    def pages(self, path: str) -> Iterator[Any]:
        """The items of a list, as `call` gives them."""
        for number in itertools.count(1):
            yield from (page := self.call("GET", f"{path}?per_page={_PAGE}&page={number}"))
            if len(page) < _PAGE:
                return

    @property
    def number(self) -> int:
        return self.remote.number

    @property
    def head_commit(self) -> str:
        return self.remote.head.sha

    @property
    def base_branch(self) -> str:
        return self.remote.base.ref

    @property
    def clone_url(self) -> str:
        return self.repository.clone_url

    @property
    def is_open(self) -> bool:
        return self.remote.state == "open"

    @property
    def is_fork(self) -> bool:
        """A deleted fork leaves no repository."""
        source = self.remote.head.repo
        return source is None or source.full_name != self.repository.full_name

    @property
    def author(self) -> str:
        """Empty for a bot, which a mention does not reach."""
        login = self.remote.user.login if self.remote.user else ""
        return login if re.fullmatch(r"[\w-]+", login, re.ASCII) else ""

    @property
    def labels(self) -> list[str]:
        return [label.name for label in self.remote.labels]

    @cached_property
    def own_login(self) -> str:
        with explained("look up the token's account"):
            return own_login(self.client)

    def may_write(self, login: str) -> bool:
        """The triage role can add a label, and cannot write."""
        with explained("look up a permission"), suppress(UnknownObjectException):
            return self.repository.get_collaborator_permission(login) in ("admin", "write")
        return False

    def changes_only(self, patterns: Collection[str]) -> bool:
        """Whether each changed path matches one of them. It reads no further page than it must."""
        if self.remote.changed_files >= _MOST_FILES_LISTED:
            return False
        with explained("list the changed files"):
            # A missing attribute would cost a request, so only a renamed file is asked for it.
            return all(
                any(fnmatchcase(path, pattern) for pattern in patterns)
                for file in self.remote.get_files()
                for path in (file.filename, file.status == "renamed" and file.previous_filename)
                if path
            )

    def merge_base(self, base: str = "", head: str = "") -> str:
        """By default, of the pull request's two ends. Empty where GitHub knows of none."""
        with explained("find the merge base"), suppress(UnknownObjectException):
            ends = f"{quote(base or self.base_branch)}...{quote(head or self.head_commit)}"
            return str(self.call("GET", f"compare/{ends}?per_page=1")["merge_base_commit"]["sha"])
        return ""

    def workflows_started(self) -> list[datetime]:
        """For this head on this branch. Nothing where the token may not ask."""
        head = self.remote.head
        with suppress(UsageError), explained("list the workflow runs"):
            query = f"event=pull_request&head_sha={head.sha}&per_page=100"
            return [
                datetime.fromisoformat(run["created_at"])
                for run in self.call("GET", f"actions/runs?{query}")["workflow_runs"]
                if head.repo and run["head_branch"] == head.ref
                if (run["head_repository"] or {}).get("full_name") == head.repo.full_name
            ]
        return []

    def cancel_workflow(self, run: int) -> None:
        """It may have ended. If it goes on, its result is not posted."""
        with suppress(AsvbotError), explained("cancel a workflow run"):
            self.call("POST", f"actions/runs/{run}/cancel")

    def react(self, comment: int, content: str) -> None:
        with suppress(AsvbotError), explained("react to the comment"):
            self.call("POST", f"issues/comments/{comment}/reactions", {"content": content})

    @property
    def branch(self) -> str:
        """OWNER:BRANCH"""
        return self.remote.head.label

    def has_label(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.labels)

    def set_label(self, name: str, present: bool) -> None:
        def write() -> None:
            if present:  # PyGithub sends a bare list, which GitHub's description does not allow.
                self.call("POST", f"issues/{self.number}/labels", {"labels": [name]})
            else:
                with suppress(UnknownObjectException):
                    self.remote.remove_from_labels(name)

        if name and present != self.has_label(name):
            action = f"{'add' if present else 'remove'} the label {name!r}"
            persistently(self.access, write, action, "`issues: write`")

    def base_file(self, path: str) -> str | None:
        with explained(f"read {path} on {self.base_branch}"), suppress(UnknownObjectException):
            file = self.repository.get_contents(path, ref=self.base_branch)
            return None if isinstance(file, list) else _text(file)
        return None

    def base_files(self, folder: str) -> dict[str, str]:
        """The text of each file in a folder of the base branch, by name."""
        with explained(f"read {folder} on {self.base_branch}"):
            try:
                listing = self.repository.get_contents(folder, ref=self.base_branch)
            except UnknownObjectException:
                return {}
            files = (
                [item for item in listing if item.type == "file"]
                if isinstance(listing, list)
                else []
            )
            return {file.name: _text(file) for file in files}


def require_repo_name(repo: str) -> None:
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", repo, re.ASCII):
        raise UsageError(f"--repo takes OWNER/NAME, not {repo!r}.")


def clone_url(access: Access, repo: str) -> str:
    with explained(f"read {repo}"):
        return access.connect().get_repo(repo).clone_url


def pulls_from(access: Access, repo: str, source: str, branch: str) -> list[int]:
    """The pull requests from a branch of the repository `source`: the open ones, or the last."""
    with explained(f"list the pull requests of {repo}"):
        head = f"{source.partition('/')[0]}:{branch}"
        client, query = access.connect(), {"state": "all", "head": head}
        listed = PaginatedList(PullRequest, client.requester, f"/repos/{repo}/pulls", query)
        found = [p for p in listed if p.head.repo and p.head.repo.full_name == source]
        return [pull.number for pull in [p for p in found if p.state == "open"] or found[:1]]


def recently_changed(access: Access, repo: str, since: datetime) -> list[tuple[int, str, datetime]]:
    """The number, head and time of each open pull request that has changed since then."""
    with explained(f"list the pull requests of {repo}"):
        pulls = access.connect().get_repo(repo).get_pulls("open", "updated", "desc")
        recent = itertools.takewhile(lambda pull: (pull.updated_at or since) > since, pulls)
        return [(pull.number, pull.head.sha, pull.updated_at or since) for pull in recent]


def _read(client: Github, repo: str, number: int) -> PullRequest:
    """In one request: the reply has the repository too."""
    headers, reply = client.requester.requestJsonAndCheck("GET", f"/repos/{repo}/pulls/{number}")
    return client.create_from_raw_data(PullRequest, reply, headers)


def _text(file: ContentFile) -> str:
    # Of a larger file GitHub sends the size alone, which would read as an empty one.
    require_within_limit(file.size, file.path)
    return base64.b64decode(file.content).decode("utf-8-sig", "replace")
