"""What a step has from the Actions runner, and what it hands back."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from asvbot.errors import UsageError, first_problem
from asvbot.triggers.order import Caller
from asvbot.triggers.request import Request


def variable(name: str) -> str:
    if not os.environ.get(name):
        raise UsageError(f"{name} is not set. This command is for action.yml, in GitHub Actions.")
    return os.environ[name]


def event() -> tuple[str, Any]:
    """Its name and payload."""
    return variable("GITHUB_EVENT_NAME"), json.loads(
        Path(variable("GITHUB_EVENT_PATH")).read_bytes()
    )


def request() -> Request:
    try:
        return Request.model_validate_json(variable("ASVBOT_REQUEST"))
    except ValidationError as error:
        raise UsageError(f"`request` is not the plan's output: {first_problem(error)}") from error


def caller() -> Caller:
    server, repo, run = map(variable, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"))
    attempt = os.environ.get("GITHUB_RUN_ATTEMPT", "1")
    return Caller(f"{server}/{repo}/actions/runs/{run}", int(run), attempt * (attempt != "1"))


def given() -> str:
    """What the step is about, for its line in the log."""
    if os.environ.get("ASVBOT_REQUEST"):
        asked = request()
        what = "the merge group of " * bool(asked.group) + f"#{asked.number} at {asked.commit[:10]}"
        return f"{what}, on {asked.base or asked.base_branch}"
    name, payload = event()
    if run := payload.get("workflow_run"):
        source = (run.get("head_repository") or {}).get("full_name")
        return f"the end of {run.get('path')}, for {source}:{run.get('head_branch')}"
    if issue := payload.get("issue"):
        return f"a comment on #{issue.get('number')} by {payload.get('sender', {}).get('login')}"
    return f"{name} at {variable('GITHUB_SHA')[:10]}"


def results_folder() -> Path:
    return Path(variable("RUNNER_TEMP"), "asvbot-results")


def set_outputs(**outputs: str) -> None:
    with open(variable("GITHUB_OUTPUT"), "a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())


@contextmanager
def commands_stopped() -> Iterator[None]:
    """What builds and benchmarks print must not pass for a command to the runner."""
    print(f"::stop-commands::{(resume := secrets.token_hex())}", flush=True)
    try:
        yield
    finally:
        print(f"::{resume}::", flush=True)
