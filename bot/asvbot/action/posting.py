"""The Action's small steps. They run no code of the project's, and may hold a token that writes.

They can import only what bot/locks/posting.txt installs.
"""

import json
import os
import re

from asvbot.action import caching, runner
from asvbot.action.setup import DOORBELL_PATH
from asvbot.choices import Hardware
from asvbot.commands import pull_request
from asvbot.commands import weekly as since_release
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.github import caches
from asvbot.github.client import Access
from asvbot.github.events import Ring, event_from, ring_from
from asvbot.github.pulls import Pull
from asvbot.host.scratch import scratch_folder
from asvbot.model import Report
from asvbot.report.store import read_report
from asvbot.triggers import results
from asvbot.triggers.order import Order
from asvbot.triggers.respond import answer, respond


def find() -> str:
    """Outputs the branch whose jobs `plan` takes turns with, if `plan` is needed at all."""
    name, payload = runner.event()
    if name == "workflow_run":
        ring = ring_from(payload)
        if not (ring.source and _may_hide_a_check(ring)):
            return "Nothing to do: it keeps the doorbell workflow, or has not edited this one."
        branch = f"{ring.source.partition('/')[0]}:{ring.branch}"
    elif event := event_from(name, payload):
        branch = Pull.open(Access.from_environment(), event.repo, event.number).branch
    else:
        return "This event is not for us."
    runner.set_outputs(branch=branch)
    return f"It needs a plan, in turn with the other jobs for {branch}."


def _may_hide_a_check(ring: Ring) -> bool:
    """A fork can delete the doorbell, and give one of its own jobs the name of our check.

    This asks git, which has no share in the repository's rate limit.
    """
    credentials = Access.from_environment().git_credentials(ring.clone_url)
    own = runner.variable("GITHUB_SHA")
    with scratch_folder() as scratch:
        clone = Repository.empty(scratch / "clone", ring.clone_url)
        both = ("--quiet", "--filter=blob:none", "--", "origin", own, ring.commit)
        clone.run("fetch", "--depth=1", *both, env=credentials)
        if not {DOORBELL_PATH, ring.workflow} <= {*clone.changed_paths(own, ring.commit)}:
            return False
        # It may only be behind.
        clone.run("fetch", "--unshallow", *both, env=credentials)
        return ring.workflow in clone.changed_paths(clone.merge_base(own, ring.commit), ring.commit)


def plan() -> str:
    name, payload = runner.event()
    access, order = Access.from_environment(), Order("This event is not for us.")
    if name == "workflow_run":
        order = answer(access, ring_from(payload), runner.caller())
    elif event := event_from(name, payload):
        order = respond(access, event, runner.caller())
    request = order.start
    running = request.hardware if request else ()
    count = request.shards if request and Hardware.CPU in running else 0
    # JSON has no raw line break, so a comment's text cannot add an output.
    runner.set_outputs(
        request=request.model_dump_json() if request else "",
        run=json.dumps(running) if running else "",
        shards=json.dumps([f"{n + 1}/{count}" for n in range(count)]) if count else "",
    )
    return order.summary


def publish() -> str:
    request = runner.request()
    awaited = [each for each in request.hardware if each == os.environ.get("ASVBOT_AWAITING")]
    found = {e: results.of_shards(_parts(e)) for e in request.hardware if e not in awaited}
    if not found:
        return "Not posted: no job has ended."
    result = results.combine(request, found, awaited)
    pull_request.write_job_summary(result, request.commit)
    return results.finish(Access.from_environment(), request, result, runner.caller(), not awaited)


def _parts(hardware: Hardware) -> dict[int, Report | str]:
    parts: dict[int, Report | str] = {}
    for file in sorted(runner.results_folder().glob(f"{hardware}*")):
        if named := re.fullmatch(rf"{hardware}(?:-(\d+))?\.(json|txt)", file.name):
            try:
                part = (
                    read_report(file) if named[2] == "json" else file.read_text("utf-8", "replace")
                )
            except UsageError as problem:
                part = str(problem)
            parts[int(named[1] or 1)] = part
    return parts


def issue() -> str:
    report = read_report(runner.results_folder() / "weekly.json")
    if report.head.commit != runner.variable("GITHUB_SHA"):
        raise UsageError("The report is not about this run's commit.")
    pull_request.write_job_summary(report)
    repo, link = runner.variable("GITHUB_REPOSITORY"), runner.caller().link
    return since_release.publish(Access.from_environment(), repo, report, link)


def prune() -> str:
    access, repo = Access.from_environment(), runner.variable("GITHUB_REPOSITORY")
    deleted = caches.keep_newest(access, repo, caching.PREFIX, caching.kind_of)
    return f"Deleted the older caches: {', '.join(deleted) or 'there were none'}."
