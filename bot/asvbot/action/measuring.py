"""The Action's steps that build and run the project's code. Their token can only read."""

import json
import os

from asvbot.action import caching, runner
from asvbot.choices import Hardware
from asvbot.commands import weekly as since_release
from asvbot.commands.job import clone_at, settings_at
from asvbot.config.options import Options, parse_shard
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.client import Access
from asvbot.github.pulls import clone_url
from asvbot.host.cache import cache_dir
from asvbot.host.files import write_whole
from asvbot.host.sandbox import require_sandbox
from asvbot.host.scratch import scratch_folder
from asvbot.install.environments import stock
from asvbot.install.side import sides_of
from asvbot.model import Report, Shard
from asvbot.project.checkouts import Checkouts
from asvbot.project.commits import open_project
from asvbot.project.locating import locate
from asvbot.report import markdown
from asvbot.report.full_page import full_page
from asvbot.report.store import write_report


def prepare() -> str:
    """Names what `measure` or `warm` will use: the artifact, and the cache."""
    # Any other machine keeps its own cache.
    is_hosted = os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"
    prefix = caching.key_prefix() if is_hosted else ""
    key = prefix + runner.variable("GITHUB_SHA")
    runner.set_outputs(job=_job(), folder=str(cache_dir()), prefix=prefix, key=key)
    return f"The cache is {prefix}*." if prefix else f"This runner keeps its own, {cache_dir()}."


def warm() -> str:
    """Builds the pushed commit, for the pull requests that will have it as their base."""
    if runner.variable("GITHUB_EVENT_NAME") not in ("push", "schedule", "workflow_dispatch"):
        raise UsageError("The step `warm` saves a cache, so no pull request may start it.")
    access, commit = Access.from_environment(), runner.variable("GITHUB_SHA")
    url = clone_url(access, runner.variable("GITHUB_REPOSITORY"))
    credentials = access.git_credentials(url)
    require_sandbox()
    with runner.commands_stopped(), scratch_folder() as scratch:
        clone = clone_at(commit, scratch, url, ["refs/heads/*"], credentials)
        settings = settings_at(clone, commit)
        Checkouts(clone, commit, credentials).fetch(commit)
        project = open_project(locate(clone.path, settings.bot.config), commit, commit, scratch)
        stock(project, sides_of(project.commits, settings, Options(sandbox=True)), print)
    return "The environments are built."


def measure() -> str:
    request, shard = runner.request(), _shard()
    credentials = Access.from_environment().git_credentials(request.clone_url)
    # These events carry the default branch's rights to the Actions cache, so nothing is exempt.
    with runner.commands_stopped():
        result = request.measure(
            _hardware(), credentials, True, shard=shard if shard.count > 1 else None
        )
    if isinstance(result, str):
        write_whole(runner.results_folder() / f"{_job()}.txt", [result])
        raise AsvbotError(result)  # So that "Re-run failed jobs" runs it again.
    _keep(result, _job())
    return f"The job {_job()} is done. {markdown.headline(result, held=True)}"


def weekly() -> str:
    event = runner.variable("GITHUB_EVENT_NAME")
    if event not in ("schedule", "workflow_dispatch"):
        raise UsageError("The step `weekly` is for a schedule, or a start by hand.")
    repo, commit = map(runner.variable, ("GITHUB_REPOSITORY", "GITHUB_SHA"))
    with runner.commands_stopped():
        result = since_release.measure(Access.from_environment(), repo, commit, event != "schedule")
    if isinstance(result, str):
        return result
    _keep(result, "weekly")
    runner.set_outputs(run=json.dumps([Hardware.CPU]))
    return f"Compared with {result.release}."


def _keep(report: Report, name: str) -> None:
    write_report(report, runner.results_folder() / f"{name}.json")
    write_whole(runner.results_folder() / f"{name}.html", [full_page(report)])


def _hardware() -> Hardware:
    return Hardware(runner.variable("ASVBOT_HARDWARE"))


def _shard() -> Shard:
    return parse_shard(os.environ.get("ASVBOT_SHARD") or "1/1")


def _job() -> str:
    return f"{_hardware()}-{_shard().number}" if _shard().count > 1 else _hardware().value
