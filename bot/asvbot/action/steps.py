"""The Action's jobs. Only `measure` runs the pull request's code, and its token cannot write."""

import json
import os
import secrets
from pathlib import Path

from pydantic import ValidationError

from asvbot.commands import pull_request
from asvbot.errors import UsageError, first_problem
from asvbot.github.client import Access
from asvbot.github.events import event_from
from asvbot.github.pulls import Pull
from asvbot.model import Hardware, Report
from asvbot.report.full_page import full_page
from asvbot.report.store import read_report, write_report, write_whole
from asvbot.triggers import results
from asvbot.triggers.request import Request
from asvbot.triggers.respond import Order, respond, settings_of


def plan() -> str:
    payload = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
    event = event_from(_variable("GITHUB_EVENT_NAME"), payload)
    attempt = os.environ.get("GITHUB_RUN_ATTEMPT", "1")
    order = Order("This event is not for us.")
    if event:
        order = respond(
            Access.from_environment(), event, _link(), "" if attempt == "1" else attempt
        )
    running = order.start.hardware if order.start else ()
    stopping = [each for each in Hardware if order.cancel and each not in running]
    # JSON has no raw line break, so a comment's text cannot add an output.
    outputs = {
        "request": order.start.model_dump_json() if order.start else "",
        "run": json.dumps(running) if running else "",
        "stop": json.dumps(stopping) if stopping else "",
    }
    with open(_variable("GITHUB_OUTPUT"), "a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())
    return order.summary


def measure() -> str:
    request, hardware = _request(), Hardware(_variable("ASVBOT_HARDWARE"))
    credentials = Access.from_environment().git_credentials(request.clone_url)
    # What the benchmarks print must not pass for a command to the runner.
    print(f"::stop-commands::{(resume := secrets.token_hex())}", flush=True)
    # These events carry the default branch's rights to the Actions cache, so nothing is exempt.
    result = request.measure(hardware, credentials, sandbox=True, watch=lambda seconds_left: None)
    print(f"::{resume}::", flush=True)
    if isinstance(result, str):
        write_whole(_folder() / f"{hardware}.txt", [result])
        return result
    write_report(result, _folder() / f"{hardware}.json")
    write_whole(_folder() / f"{hardware}.html", [full_page(result)])
    return f"The {hardware.upper()} job is done."


def publish() -> str:
    request = _request()
    found = {each: result for each in request.hardware if (result := _result(each))}
    result = results.combine(request, found)
    pull_request.write_job_summary(result, request.commit)
    pull = Pull.open(Access.from_environment(), request.repo, request.number)
    return results.finish(pull, request, result, settings_of(pull), _link())


def _result(hardware: Hardware) -> Report | str | None:
    report, error = (_folder() / f"{hardware}.{kind}" for kind in ("json", "txt"))
    if error.exists():
        return error.read_text("utf-8", "replace")
    try:
        return read_report(report) if report.exists() else None
    except UsageError as problem:
        return str(problem)


def _request() -> Request:
    try:
        return Request.model_validate_json(_variable("ASVBOT_REQUEST"))
    except ValidationError as error:
        raise UsageError(f"`request` is not the plan's output: {first_problem(error)}") from error


def _folder() -> Path:
    return Path(_variable("RUNNER_TEMP"), "asvbot-results")


def _link() -> str:
    parts = map(_variable, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"))
    return "{}/{}/actions/runs/{}".format(*parts)


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise UsageError(f"{name} is not set. This command is for action.yml, in GitHub Actions.")
    return os.environ[name]
