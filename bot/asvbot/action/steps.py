"""The Action's jobs. Only `measure` runs the pull request's code, and its token cannot write."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from asvbot.action import caching
from asvbot.commands import pull_request
from asvbot.commands import weekly as since_release
from asvbot.config.options import parse_shard
from asvbot.errors import AsvbotError, UsageError, first_problem
from asvbot.github.client import Access
from asvbot.github.events import event_from, ring_from
from asvbot.github.pulls import Pull, clone_url
from asvbot.host.files import write_whole
from asvbot.model import Hardware, Report
from asvbot.report.full_page import full_page
from asvbot.report.store import read_report, write_report
from asvbot.triggers import results
from asvbot.triggers.request import Request
from asvbot.triggers.respond import Caller, Order, answer, respond


def plan() -> str:
    name = _variable("GITHUB_EVENT_NAME")
    payload = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
    access, order = Access.from_environment(), Order("This event is not for us.")
    if name == "workflow_run":
        order = answer(access, ring_from(payload), _caller())
    elif event := event_from(name, payload):
        order = respond(access, event, _caller())
    if request := order.start:
        with suppress(AsvbotError):  # It only picks the cache.
            merge_base = Pull.open(access, request.repo, request.number).merge_base()
            request = request.model_copy(update={"merge_base": merge_base})
    running = request.hardware if request else ()
    count = request.shards if request and Hardware.CPU in running else 0
    # JSON has no raw line break, so a comment's text cannot add an output.
    _set_outputs(
        request=request.model_dump_json() if request else "",
        run=json.dumps(running) if running else "",
        shards=json.dumps([f"{n + 1}/{count}" for n in range(count)]) if count else "",
    )
    return order.summary


def prepare() -> str:
    """Names what `measure` or `warm` will use: the artifact, and the cache."""
    is_warming = _variable("ASVBOT_STEP") == "warm"
    commit = _variable("GITHUB_SHA") if is_warming else _request().merge_base
    # Any other machine keeps its own cache.
    is_hosted = os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"
    prefix = caching.key_prefix() if is_hosted else ""
    _set_outputs(job=_job(), folder=str(caching.folder()), prefix=prefix, key=prefix + commit)
    return f"The cache is {prefix}{commit}." if prefix else "This runner keeps its own cache."


def warm() -> str:
    """Builds the pushed commit, for the pull requests that will have it as their base."""
    if _variable("GITHUB_EVENT_NAME") not in ("push", "schedule", "workflow_dispatch"):
        raise UsageError("The step `warm` saves a cache, so no pull request may start it.")
    access = Access.from_environment()
    url = clone_url(access, _variable("GITHUB_REPOSITORY"))
    with _commands_stopped():
        caching.warm(url, access.git_credentials(url), _variable("GITHUB_SHA"))
    return "The environments are built."


def measure() -> str:
    request, hardware = _request(), Hardware(_variable("ASVBOT_HARDWARE"))
    credentials = Access.from_environment().git_credentials(request.clone_url)
    shard = parse_shard(_shard())
    # These events carry the default branch's rights to the Actions cache, so nothing is exempt.
    with _commands_stopped():
        result = request.measure(
            hardware, credentials, True, shard=shard if shard.count > 1 else None
        )
    if isinstance(result, str):
        write_whole(_folder() / f"{_job()}.txt", [result])
        raise AsvbotError(result)  # So that "Re-run failed jobs" runs it again.
    _keep(result, _job())
    return f"The {hardware.upper()} job is done."


def publish() -> str:
    request = _request()
    awaited = [each for each in request.hardware if each == os.environ.get("ASVBOT_AWAITING")]
    found = {e: results.of_shards(_parts(e)) for e in request.hardware if e not in awaited}
    if not found:
        return "Not posted: no job has ended."
    result = results.combine(request, found, awaited)
    pull_request.write_job_summary(result, request.commit)
    return results.finish(Access.from_environment(), request, result, _caller(), not awaited)


def weekly() -> str:
    event = _variable("GITHUB_EVENT_NAME")
    if event not in ("schedule", "workflow_dispatch"):
        raise UsageError("The step `weekly` is for a schedule, or a start by hand.")
    repo, commit = map(_variable, ("GITHUB_REPOSITORY", "GITHUB_SHA"))
    with _commands_stopped():
        result = since_release.measure(Access.from_environment(), repo, commit, event != "schedule")
    if isinstance(result, str):
        return result
    _keep(result, "weekly")
    _set_outputs(run=json.dumps([Hardware.CPU]))
    return f"Compared with {result.release}."


def issue() -> str:
    report, repo = read_report(_folder() / "weekly.json"), _variable("GITHUB_REPOSITORY")
    if report.head.commit != _variable("GITHUB_SHA"):
        raise UsageError("The report is not about this run's commit.")
    pull_request.write_job_summary(report)
    return since_release.publish(Access.from_environment(), repo, report, _caller().link)


def _keep(report: Report, name: str) -> None:
    write_report(report, _folder() / f"{name}.json")
    write_whole(_folder() / f"{name}.html", [full_page(report)])


def _parts(hardware: Hardware) -> dict[int, Report | str]:
    parts: dict[int, Report | str] = {}
    for file in sorted(_folder().glob(f"{hardware}*")):
        if named := re.fullmatch(rf"{hardware}(?:-(\d+))?\.(json|txt)", file.name):
            try:
                part = (
                    read_report(file) if named[2] == "json" else file.read_text("utf-8", "replace")
                )
            except UsageError as problem:
                part = str(problem)
            parts[int(named[1] or 1)] = part
    return parts


@contextmanager
def _commands_stopped() -> Iterator[None]:
    """What builds and benchmarks print must not pass for a command to the runner."""
    print(f"::stop-commands::{(resume := secrets.token_hex())}", flush=True)
    try:
        yield
    finally:
        print(f"::{resume}::", flush=True)


def _set_outputs(**outputs: str) -> None:
    with open(_variable("GITHUB_OUTPUT"), "a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())


def _request() -> Request:
    try:
        return Request.model_validate_json(_variable("ASVBOT_REQUEST"))
    except ValidationError as error:
        raise UsageError(f"`request` is not the plan's output: {first_problem(error)}") from error


def _shard() -> str:
    return os.environ.get("ASVBOT_SHARD") or "1/1"


def _job() -> str:
    hardware, shard = Hardware(_variable("ASVBOT_HARDWARE")), parse_shard(_shard())
    return f"{hardware}-{shard.number}" if shard.count > 1 else hardware.value


def _folder() -> Path:
    return Path(_variable("RUNNER_TEMP"), "asvbot-results")


def _caller() -> Caller:
    server, repo, run = map(_variable, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"))
    attempt = os.environ.get("GITHUB_RUN_ATTEMPT", "1")
    return Caller(f"{server}/{repo}/actions/runs/{run}", int(run), attempt * (attempt != "1"))


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise UsageError(f"{name} is not set. This command is for action.yml, in GitHub Actions.")
    return os.environ[name]
