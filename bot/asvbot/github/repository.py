"""How a repository is set up on GitHub, as far as a token may see. None is what it may not."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from asvbot.errors import UsageError
from asvbot.github.client import Access, explained
from asvbot.github.pulls import require_repo_name


@dataclass(frozen=True)
class Setup:
    default_branch: str
    token_may_write: bool | None
    # `disabled`, or which actions may run: `all`, `local_only` or `selected`.
    actions: str | None
    # The files in the default branch's folder of workflows.
    workflows: list[str]
    labels: list[str] | None
    required_checks: list[str] | None


def is_public(access: Access, repo: str) -> bool:
    with explained(f"read {repo}"):
        return access.connect().get_repo(repo).private is False


def setup_of(access: Access, repo: str) -> Setup:
    require_repo_name(repo)
    client = access.connect()
    with explained(f"read {repo}"):
        repository = client.get_repo(repo)
        rights = repository.raw_data.get("permissions", {})

    def get(path: str) -> Any:
        with suppress(UsageError), explained(f"read {path}"):
            return client.requester.requestJsonAndCheck("GET", f"{repository.url}/{path}")[1]
        return None

    name = quote(repository.default_branch)
    actions, labels = get("actions/permissions"), get("labels?per_page=100")
    branch, rules = get(f"branches/{name}"), get(f"rules/branches/{name}?per_page=100")
    required = [
        check["context"]
        for rule in rules or ()
        if rule["type"] == "required_status_checks"
        for check in rule["parameters"]["required_status_checks"]
    ]
    protection = branch["protection"].get("required_status_checks", {}) if branch else {}
    return Setup(
        repository.default_branch,
        # An App's token is said to have no right at all.
        rights.get("push") if any(rights.values()) else None,
        actions and (actions.get("allowed_actions", "all") if actions["enabled"] else "disabled"),
        [file["path"] for file in get("contents/.github/workflows") or ()],
        None if labels is None or len(labels) == 100 else [label["name"] for label in labels],
        [*required, *protection.get("contexts", ())] if branch or required else None,
    )
