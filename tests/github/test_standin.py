"""Holds the stand-in, and what we send it, against GitHub's published OpenAPI description."""

import json
import re
from datetime import UTC, datetime

import pytest
import requests
from openapi_schema_validator import OAS30Validator

from asvbot.commands import pull_request
from asvbot.github import caches, checks, issues, merge_queue
from asvbot.github.board import Board
from asvbot.github.comment import Comments
from asvbot.github.pulls import Pull, recently_changed
from asvbot.github.repository import setup_of
from asvbot.github.timeline import timeline
from asvbot.report.store import write_report
from tests.support import tools
from tests.support.github import REPO
from tests.support.reports import case, report

pytestmark = pytest.mark.slow

COMMENTS = f"/repos/{REPO}/issues/1/comments"


@pytest.fixture(scope="module")
def description(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    member = "generated/api.github.com.json"
    return tools.from_npm("@octokit/openapi@24.0.0", member, folder, object_hook=allowing_null)


def allowing_null(schema):
    """GitHub means "this or null" by forms that the validator reads as never null."""
    if schema.get("nullable") is True and "allOf" in schema:
        return {"anyOf": [{"nullable": True, "enum": [None]}, *schema["allOf"]], "nullable": True}
    if schema.get("nullable") is True and "enum" in schema:
        schema["enum"].append(None)
    return schema


def call(github, method, path, token="app-token", **options):
    headers = {"Authorization": f"Bearer {token}"}
    return requests.request(method, github.url + path, headers=headers, **options)


def find_operation(description, request):
    def pattern(template):
        return re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{path\}|(?<=refs/)\{ref\}", ".+", template))

    for template, operations in description["paths"].items():
        if request.method.lower() in operations and re.fullmatch(pattern(template), request.path):
            return operations[request.method.lower()]
    raise AssertionError(f"GitHub has no {request.method} {request.path}")


def validate(description, holder, value):
    if "$ref" in holder:
        holder = description["components"]["responses"][holder["$ref"].rpartition("/")[2]]
    schema = holder["content"]["application/json"]["schema"]
    # A discriminator is only a hint, and the validator cannot follow one into a list.
    schema = {key: part for key, part in schema.items() if key != "discriminator"}
    validator = OAS30Validator({**schema, "components": description["components"]})
    assert [(error.json_path, error.message) for error in validator.iter_errors(value)] == []


def test_all_traffic_fits_the_description(description, project, github):
    project.write({".asvbot/templates/foot.md.j2": "Foot", ".asvbot/templates/more/x": ""})
    head = project.branch({"lib.py": ""})
    github.open_pull()
    for token, verdict in [
        ("user-token", "slower"),
        ("user-token", "faster"),
        ("app-token", "faster"),
    ]:
        write_report(report(case(verdict=verdict), head=head), project.report_file)
        pull_request.publish(github.access(token), REPO, 1, project.report_file)
    pull = Pull.open(github.access(), REPO, 1)
    assert pull.may_write("maintainer") and pull.changes_only(["lib.py"])
    pull.react(github.state.comments[0].id, "eyes")
    pull.set_label("a label", True)
    Pull.open(github.access(), REPO, 1).set_label("a label", False)
    github.ring({"workflow_run": [{"workflow_run": {}, "repository": {}}]}, 1)
    assert pull.workflows_started() and timeline(pull) and pull.merge_base() != head
    github.state.workflow_runs[0]["status"] = "in_progress"
    for _ in range(2):
        pull.cancel_workflow(1000)
    for state in ("queued", "action_required"):
        for write in checks.writes(
            pull, checks.Check(head, state, "x" * 200, "Text", "https://a.example")
        ):
            write()
    assert not checks.earlier(Pull.open(github.access("user-token"), REPO, 1), head)
    project.git.run("branch", f"gh-readonly-queue/main/pr-1-{'a' * 40}")
    assert len(merge_queue.members(pull, head)[0]) == 2
    github.state.caches = [{"id": number, "key": "a"} for number in range(2)]
    assert caches.keep_newest(github.access(), REPO, "a", str) == ["a"]
    github.state.required_checks.append("asvbot")
    assert setup_of(github.access(), REPO).required_checks == ["asvbot"]
    github.state.add_comment(1, "github-actions[bot]", "A twin\n<!-- asvbot  -->")
    Comments(pull).write(Board(result="Again"))
    for _ in range(2):
        issues.open_once(github.access(), REPO, {"key": ("Title", "Body")})
    assert len(recently_changed(github.access(), REPO, datetime.fromtimestamp(0, UTC))) == 1
    call(github, "GET", f"/repos/{REPO}/installation", "a.signed.token")
    call(github, "POST", "/app/installations/1/access_tokens", "a.signed.token")
    call(github, "GET", "/user", "wrong")
    call(github, "GET", f"/repos/{REPO}/pulls/9")
    call(github, "POST", COMMENTS, "read-only-token", json={"body": "x"})
    call(github, "POST", COMMENTS, json={"body": "x" * 65_537})

    seen = set()
    for request, reply in github.traffic:
        if request.path == "/graphql":
            continue
        operation = find_operation(description, request)
        assert str(reply.status) in operation["responses"], request.path
        if reply.status != 204:
            validate(description, operation["responses"][str(reply.status)], reply.body)
        if request.body:
            validate(description, operation["requestBody"], json.loads(request.body))
        seen.add((operation["operationId"], reply.status))
    assert seen == {
        *((f"repos/{name}", 200) for name in ("get", "get-collaborator-permission-level")),
        *((f"issues/{name}", 200) for name in ("add-labels", "remove-label", "list-for-repo")),
        *((name, 200) for name in ("pulls/list", "pulls/list-files", "checks/update")),
        *((name, 201) for name in ("checks/create", "issues/create", "repos/create-commit-status")),
        ("reactions/create-for-issue-comment", 201),
        ("issues/delete-comment", 204),
        ("apps/get-repo-installation", 200),
        ("apps/create-installation-access-token", 201),
        *(("repos/get-content", status) for status in (200, 404)),
        *(
            (f"repos/{n}", 200)
            for n in ("compare-commits-with-basehead", "get-branch", "get-branch-rules")
        ),
        *((f"issues/{name}", 200) for name in ("list-events", "list-labels-for-repo")),
        *(("actions/cancel-workflow-run", status) for status in (202, 409)),
        ("actions/list-workflow-runs-for-repo", 200),
        ("actions/get-github-actions-permissions-repository", 200),
        ("checks/list-for-ref", 200),
        ("repos/list-commit-statuses-for-ref", 200),
        ("git/list-matching-refs", 200),
        ("actions/get-actions-cache-list", 200),
        ("actions/delete-actions-cache-by-id", 204),
        ("issues/list-comments", 200),
        ("issues/update-comment", 200),
        *(("pulls/get", status) for status in (200, 404)),
        *(("users/get-authenticated", status) for status in (200, 401, 403)),
        *(("issues/create-comment", status) for status in (201, 403, 422)),
    }


def test_limits(project, github):
    project.branch()
    github.open_pull()
    for length, status in [(0, 422), (65_536, 201), (65_537, 422)]:
        assert call(github, "POST", COMMENTS, json={"body": "é" * length}).status_code == status
    for _ in range(110):
        github.state.add_comment(1, "someone-else", "Words.")
    assert len(call(github, "GET", COMMENTS).json()) == 30
    page = call(github, "GET", f"{COMMENTS}?per_page=500")
    assert len(page.json()) == 100
    assert len(call(github, "GET", page.links["next"]["url"].removeprefix(github.url)).json()) == 11
