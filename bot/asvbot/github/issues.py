"""Issues that we open, each once."""

import re
from collections.abc import Mapping

from asvbot.github.client import Access, explained, own_login
from asvbot.github.pulls import require_repo_name

# A first look at years of results could otherwise bury a project.
_MOST_AT_ONCE = 10


def open_once(access: Access, repo: str, drafts: Mapping[str, tuple[str, str]]) -> list[str]:
    """`drafts` has a title and a body for each key. Returns the new issues' addresses."""
    require_repo_name(repo)
    client = access.connect()
    with explained(f"open issues in {repo}", needs="`issues: write`"):
        repository = client.get_repo(repo)
        ours = repository.get_issues(state="all", creator=own_login(client))
        bodies = (issue.body or "" for issue in ours)
        known = {key for body in bodies for key in re.findall(r"<!-- asvbot-issue (\w+) -->", body)}
        new = [key for key in drafts if key not in known][:_MOST_AT_ONCE]
        return [
            repository.create_issue(title, f"{body}\n\n<!-- asvbot-issue {key} -->").html_url
            for key in new
            for title, body in [drafts[key]]
        ]
