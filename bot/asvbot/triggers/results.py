"""Ends a run: joins its jobs' results, and posts them if the run is still the one awaited."""

from collections.abc import Collection, Mapping

from asvbot.choices import Hardware
from asvbot.errors import UsageError
from asvbot.github.client import Access
from asvbot.github.memory import Run
from asvbot.github.pulls import Pull
from asvbot.judge.reasons import Scope
from asvbot.model import Report, Verdict
from asvbot.publishing import wording
from asvbot.report.merging import merged
from asvbot.triggers import merge_groups
from asvbot.triggers.order import Caller
from asvbot.triggers.request import REFUSED, Request
from asvbot.triggers.respond import open_post

_NO_REPORT = "It ended with no report. Its log says why."


def of_shards(parts: Mapping[int, Report | str]) -> Report | str:
    """One job's result, from those of its shards by their numbers."""
    reports = [part for part in parts.values() if isinstance(part, Report)]
    reasons = {number: part for number, part in parts.items() if isinstance(part, str)}
    try:
        return (
            merged(reports, reasons=reasons)
            if reports
            else min(reasons.values(), default=_NO_REPORT)
        )
    except UsageError as error:
        return str(error)


def combine(
    request: Request, results: Mapping[Hardware, Report | str], awaited: Collection[Hardware] = ()
) -> Report | str:
    """One report from the jobs' own, or why there is none."""
    reports: list[Report] = []
    problems, refusals = [], []
    for hardware in request.hardware:
        result = results.get(hardware, "It has not ended." if hardware in awaited else _NO_REPORT)
        if isinstance(result, Report):
            result = _fault_in(result, request, reports) or result
        if isinstance(result, Report):
            reports.append(result)
        elif request.is_partial and result.startswith(REFUSED):
            refusals.append(f"The {hardware.upper()} job: {result.removeprefix(REFUSED)}")
        else:
            problems.append(f"The {hardware.upper()} job: {result}")
    if not reports:
        return REFUSED * (not problems) + "\n\n".join([*problems, *refusals])
    whole = merged(reports, problems)
    return whole.model_copy(update={"warnings": (*refusals, *whole.warnings)})


def _fault_in(report: Report, request: Request, others: list[Report]) -> str | None:
    wanted = (f"{request.repo}#{request.number}", request.commit)
    if (report.pull_request, report.head.commit) != wanted:
        return "Its report is about another pull request or commit."
    if others and report.base.commit != others[0].base.commit:
        return "The base branch moved between the jobs."
    is_all_skipped = all(case.verdict is Verdict.SKIPPED for case in report.cases)
    if len(request.hardware) > 1 and is_all_skipped and not report.problems:
        return f"It skipped every case. {' '.join(case.detail for case in report.cases[:1])}"
    return None


def finish(
    access: Access, request: Request, result: Report | str, caller: Caller, is_last: bool = True
) -> str:
    """Returns what to tell the operator. A result may be posted again, as by a re-run."""
    pull = Pull.open(access, request.repo, request.number)
    if request.group:
        return (
            merge_groups.finish(pull, request, result, caller)
            if is_last
            else "The GPU job goes on."
        )
    post = open_post(pull, caller)
    # With the comment deleted, nothing is known of any other run.
    run = post.memory.run or Run(id=request.id, commit=request.commit)
    if run.id != request.id or (run.phase == "cancelled" and not caller.attempt):
        return "Not posted: this run has been cancelled or replaced."
    ends = request.base_branch, request.commit
    if (pull.base_branch, pull.head_commit) != ends or not pull.is_open:
        return "Not posted: the pull request has moved on."
    if run.phase == "done" and not is_last and not caller.attempt:
        return "Not posted: the whole result is there."
    post.remember(run=run.model_copy(update={"phase": "done" if is_last else "open"}))
    if isinstance(result, Report) and not request.is_partial:
        post.remember(last_seconds=result.seconds)
    if isinstance(result, str) and result.startswith(REFUSED):
        said = wording.reply("not-run", text=result.removeprefix(REFUSED))
        post.comments.reply(said, f"refused-{request.id}")
        post.show_decision()
    elif is_last or isinstance(result, Report):
        scope = Scope(request.size, request.is_partial, bool(request.base))
        post.result(request.commit, result, scope, request.id, is_last)
    return f"{post.headline} {post.send()}".strip()
