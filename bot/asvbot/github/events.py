"""From a webhook's payload, or an Action's, to the few events that can concern us."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, AliasPath, AwareDatetime, Field, ValidationError

from asvbot.errors import UsageError, first_problem
from asvbot.github.merge_queue import GROUP_REF
from asvbot.model import Frozen

MENTION = "@asvbot"

Kind = Literal["push", "label", "comment", "closed", "merge_group"]
_PULL_ACTIONS: dict[object, Kind] = {
    **dict.fromkeys(("opened", "reopened", "synchronize", "ready_for_review"), "push"),
    "labeled": "label",
    "closed": "closed",
}


def _at(*paths: str) -> Any:
    return Field(validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


class Event(Frozen):
    """Each field is also read from its own name, which is how the service stores it."""

    kind: Kind
    repo: Annotated[str, _at("repository.full_name", "repo")]
    number: Annotated[int, _at("pull_request.number", "issue.number", "number")]
    # For an edited comment that is the editor, who need not be its author.
    by: Annotated[str, _at("sender.login", "by")] = ""
    at: Annotated[
        AwareDatetime,
        _at(
            "comment.updated_at",
            "pull_request.updated_at",
            "merge_group.head_commit.timestamp",
            "at",
        ),
    ]
    # Empty where GitHub does not tell which commit an order was given for.
    commit: Annotated[str, _at("pull_request.head.sha", "merge_group.head_sha", "commit")] = ""
    label_name: Annotated[str, _at("label.name", "label_name")] = ""
    comment_id: Annotated[int, _at("comment.id", "comment_id")] = 0
    text: Annotated[str, _at("comment.body", "text")] = ""
    former_text: Annotated[str | None, _at("changes.body.from", "former_text")] = None
    # For a merge group: its ref, and the commit under it. `number` is its last pull request.
    group: Annotated[str, _at("merge_group.head_ref", "group")] = ""
    parent: Annotated[str, _at("merge_group.base_sha", "parent")] = ""


class Ring(Frozen):
    """A workflow has run for some pull request from `branch` of the repository `source`."""

    repo: Annotated[str, _at("repository.full_name")]
    clone_url: Annotated[str, _at("repository.clone_url")]
    # Empty where the fork has been deleted.
    source: Annotated[str, _at("workflow_run.head_repository.full_name")] = ""
    branch: Annotated[str, _at("workflow_run.head_branch")]
    at: Annotated[AwareDatetime, _at("workflow_run.updated_at")]
    commit: Annotated[str, _at("workflow_run.head_sha")]
    # The path of its file.
    workflow: Annotated[str, _at("workflow_run.path")]


def ring_from(payload: Any) -> Ring:
    try:
        return Ring.model_validate(payload)
    except ValidationError as error:
        raise UsageError(f"This is not a workflow_run payload: {first_problem(error)}") from error


def event_from(name: str, payload: Any) -> Event | None:
    try:
        kind = _kind(name, payload)
        if kind == "merge_group":
            named = GROUP_REF.fullmatch(payload["merge_group"]["head_ref"])
            payload = {**payload, "number": named and named[2]}
        return Event.model_validate({**payload, "kind": kind}) if kind else None
    except ValidationError as error:
        raise UsageError(f"This is not a {name} payload: {first_problem(error)}") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise UsageError(f"This is not a {name} payload.") from error


def _kind(name: str, payload: Any) -> Kind | None:
    if name == "pull_request":
        if payload["action"] == "edited" and "base" in payload.get("changes", ()):
            return "push"
        return _PULL_ACTIONS.get(payload["action"])
    if name == "merge_group" and payload["action"] == "checks_requested":
        return "merge_group"
    if name == "issue_comment" and payload["action"] in ("created", "edited"):
        is_for_us = MENTION in (payload["comment"]["body"] or "").lower()
        if (
            is_for_us
            and payload["issue"].get("pull_request")
            and payload["sender"]["type"] != "Bot"
        ):
            return "comment"
    return None
