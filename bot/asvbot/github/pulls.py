"""One pull request: its commits, and the files on its base branch."""

import base64
import itertools
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from github import Github, UnknownObjectException
from github.ContentFile import ContentFile
from github.PullRequest import PullRequest
from github.Repository import Repository

from asvbot.errors import UsageError
from asvbot.github.client import Access, explained, own_login

_MOST_FILES_LISTED = 3000


@dataclass(frozen=True)
class Pull:
    access: Access
    client: Github
    repository: Repository
    remote: PullRequest

    @classmethod
    def open(cls, access: Access, repo: str, number: int) -> "Pull":
        require_repo_name(repo)
        client = access.connect()
        with explained(f"read pull request {number} of {repo}"):
            repository = client.get_repo(repo)
            return cls(access, client, repository, repository.get_pull(number))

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
        return own_login(self.client)

    def may_write(self, login: str) -> bool:
        """The triage role can add a label, and cannot write."""
        with explained("look up a permission"), suppress(UnknownObjectException):
            return self.repository.get_collaborator_permission(login) in ("admin", "write")
        return False

    def changed_paths(self) -> list[str] | None:
        """None where GitHub would not list them all."""
        if self.remote.changed_files >= _MOST_FILES_LISTED:
            return None
        with explained("list the changed files"):
            # A missing attribute would cost a request, so only a renamed file is asked for it.
            return [
                path
                for file in self.remote.get_files()
                for path in (file.filename, file.status == "renamed" and file.previous_filename)
                if path
            ]

    def react(self, comment: int, content: str) -> None:
        url = f"{self.repository.url}/issues/comments/{comment}/reactions"
        with explained("react to the comment"), suppress(UnknownObjectException):
            self.client.requester.requestJsonAndCheck("POST", url, input={"content": content})

    def set_label(self, name: str, present: bool) -> None:
        if name and present != (name.lower() in map(str.lower, self.labels)):
            with explained("change the label"), suppress(UnknownObjectException):
                if present:
                    # PyGithub sends a bare list, which GitHub's description does not allow.
                    url, body = f"{self.remote.issue_url}/labels", {"labels": [name]}
                    self.client.requester.requestJsonAndCheck("POST", url, input=body)
                else:
                    self.remote.remove_from_labels(name)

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


def recently_changed(access: Access, repo: str, since: datetime) -> list[tuple[int, str, datetime]]:
    """The number, head and time of each open pull request that has changed since then."""
    with explained(f"list the pull requests of {repo}"):
        pulls = access.connect().get_repo(repo).get_pulls("open", "updated", "desc")
        recent = itertools.takewhile(lambda pull: (pull.updated_at or since) > since, pulls)
        return [(pull.number, pull.head.sha, pull.updated_at or since) for pull in recent]


def _text(file: ContentFile) -> str:
    return base64.b64decode(file.content).decode("utf-8-sig", "replace")
