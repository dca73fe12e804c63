"""All that the weekly job keeps: one issue, and a check run on each commit that it has measured."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from github.Issue import Issue as RemoteIssue
from github.Repository import Repository

from asvbot.github.client import Access, explained, own_login

_CHECK = "asvbot weekly"
_MARK = re.compile(r"<!-- asvbot-weekly ([\w ]*)-->\s*\Z")
_MOST_LISTED = 2000


@dataclass(frozen=True)
class Issue:
    repository: Repository
    remote: RemoteIssue | None
    # A key for each regression that it has told of, and that has not gone.
    listed: frozenset[str] = frozenset()

    @classmethod
    def find(cls, access: Access, repo: str) -> "Issue":
        client = access.connect()
        with explained(f"read the issues of {repo}", needs="`issues: write`"):
            repository = client.get_repo(repo)
            for issue in repository.get_issues(state="all", creator=own_login(client)):
                if mark := _MARK.search(issue.body or ""):
                    return cls(repository, issue, frozenset(mark[1].split()))
        return cls(repository, None)

    @property
    def exists(self) -> bool:
        return self.remote is not None

    @property
    def is_open(self) -> bool:
        return bool(self.remote and self.remote.state == "open")

    @property
    def source_url(self) -> str:
        return self.repository.html_url

    def write(self, title: str, body: str, listed: Collection[str], is_open: bool) -> str:
        """Returns its address."""
        body += f"\n\n<!-- asvbot-weekly {' '.join(sorted(listed)[:_MOST_LISTED])} -->"
        with explained("write the weekly issue", needs="`issues: write`"):
            if not self.remote:
                return self.repository.create_issue(title, body).html_url
            self.remote.edit(title, body, state="open" if is_open else "closed")
            return self.remote.html_url


def was_measured(access: Access, repo: str, commit: str) -> bool:
    path = f"/repos/{repo}/commits/{commit}/check-runs"
    with explained("read the commit's checks", needs="`checks: read`"):
        _, found = access.connect().requester.requestJsonAndCheck(
            "GET", path, {"check_name": _CHECK}
        )
    return any(run["external_id"] == _CHECK for run in found["check_runs"])


def mark_measured(access: Access, repo: str, commit: str, headline: str, link: str) -> None:
    """It is neutral: the commit is merged, and may have done none of it."""
    run = {"name": _CHECK, "external_id": _CHECK, "head_sha": commit, "details_url": link}
    run |= {"status": "completed", "conclusion": "neutral"}
    output = {"title": "Compared with the latest release", "summary": headline}
    with explained("mark the commit as measured", needs="`checks: write`"):
        requester = access.connect().requester
        requester.requestJsonAndCheck(
            "POST", f"/repos/{repo}/check-runs", input={**run, "output": output}
        )
