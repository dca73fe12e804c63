"""One pull request: its commits, and the files on its base branch."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from github import Github, UnknownObjectException
from github.PullRequest import PullRequest
from github.Repository import Repository

from asvbot.errors import UsageError
from asvbot.github.client import Access, explained


@dataclass(frozen=True)
class Pull:
    access: Access
    client: Github
    repository: Repository
    remote: PullRequest

    @classmethod
    def open(cls, access: Access, repo: str, number: int) -> "Pull":
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", repo, re.ASCII):
            raise UsageError(f"--repo takes OWNER/NAME, not {repo!r}.")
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

    def git_credentials(self) -> Mapping[str, str]:
        """As variables for one git command: a URL, config file or argument would be readable."""
        url = urlsplit(self.clone_url)
        secret = base64.b64encode(f"x-access-token:{self.access.token}".encode()).decode()
        return {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{url.scheme}://{url.netloc}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {secret}",
        }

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
            return {
                file.name: base64.b64decode(file.content).decode("utf-8-sig", "replace")
                for file in files
            }
