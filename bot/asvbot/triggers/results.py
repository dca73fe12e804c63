"""Ends a run: the comment, the check, the label, and word to the author."""

from collections.abc import Mapping
from dataclasses import replace

from asvbot.commands import pull_request
from asvbot.config.settings import Settings
from asvbot.github import checks, comment
from asvbot.github.board import Board, Run
from asvbot.github.pulls import Pull
from asvbot.model import Hardware, Outcome, Report
from asvbot.report import accepting, markdown
from asvbot.report.merging import merged
from asvbot.triggers import wording
from asvbot.triggers.request import Request

_CONCLUSIONS: Mapping[str, checks.State] = {
    Outcome.WORSE: "failure",
    Outcome.UNMEASURED: "failure",
    Outcome.INCOMPLETE: "neutral",
    Outcome.CLEAR: "success",
}


def combine(request: Request, results: Mapping[Hardware, Report | str]) -> Report | str:
    """One report from the jobs' own, or why there is none."""
    reports: list[Report] = []
    problems = []
    for hardware in request.hardware:
        result = results.get(hardware, "It ended with no report. Its log says why.")
        if isinstance(result, Report):
            result = _fault_in(result, request, reports) or result
        if isinstance(result, Report):
            reports.append(result)
        else:
            problems.append(f"The {hardware.upper()} job: {result}")
    return merged(reports, problems) if reports else "\n\n".join(problems)


def _fault_in(report: Report, request: Request, others: list[Report]) -> str | None:
    wanted = (f"{request.repo}#{request.number}", request.commit)
    if (report.pull_request, report.head.commit) != wanted:
        return "Its report is about another pull request or commit."
    if others and report.base.commit != others[0].base.commit:
        return "The base branch moved between the jobs."
    if others and report.outcome is Outcome.UNMEASURED and not report.undecided:
        return f"It skipped every case. {' '.join(case.detail for case in report.cases[:1])}"
    return None


def finish(
    pull: Pull, request: Request, result: Report | str, settings: Settings, link: str
) -> str:
    """Returns what to tell the operator."""
    board = comment.read(pull) or Board()
    # With the comment deleted, nothing is known of any other run.
    run = board.memory.run or Run(id=request.id, commit=request.commit)
    if run.id != request.id or run.phase != "open":
        return "Not posted: this run has been cancelled, replaced or posted already."
    if pull.head_commit != request.commit or not pull.is_open:
        return "Not posted: the pull request has moved on."
    was_worse = board.memory.is_worse
    board = board.remembering(run=run.model_copy(update={"phase": "done"}))
    state: checks.State = "failure"
    if isinstance(result, str):
        text, title = markdown.render_failure(request.commit, result), wording.check_title("failed")
        board = replace(board, status="", result=text, commit=request.commit)
    else:
        report = accepting.applied(result, board.memory.accepted)
        board = _remembering(board, report, request)
        board, _ = pull_request.with_result(board, pull, report, link)
        state, title = _CONCLUSIONS[report.outcome], markdown.headline(report)
        if request.base or (request.is_partial and report.outcome is not Outcome.WORSE):
            # It cannot clear the pull request, and against another base cannot blame it.
            state = "failure" if was_worse else "neutral"
            title = wording.check_title("partial")
        if board.memory.is_worse and not was_worse:
            pull_request.announce(pull, report, request.id)
        pull.set_label(settings.bot.regression_label, board.memory.is_worse)
    checks.report(pull, request.commit, state, title, link, run.check)
    # Last, as it marks the run done: whatever failed before this is tried again.
    return f"Posted {comment.write(pull, board)}"


def _remembering(board: Board, report: Report, request: Request) -> Board:
    is_worse = report.outcome is Outcome.WORSE
    if request.base or (request.is_partial and not is_worse):
        return board
    slowdowns = accepting.slowdowns(report)
    after = accepting.applied(report, {**board.memory.accepted, **slowdowns}).outcome
    if request.is_partial and after is not Outcome.WORSE:
        after = Outcome.WORSE if board.memory.is_worse else Outcome.INCOMPLETE
    if not (request.is_partial or report.undecided):
        # A slowdown that has gone needs accepting again if it comes back.
        board = board.remembering(accepted=accepting.still_needed(report, board.memory.accepted))
    return board.remembering(
        is_worse=is_worse or (board.memory.is_worse and bool(report.problems)),
        slowdowns=slowdowns,
        outcome_if_accepted=after.value,
        result_commit=request.commit,
        last_seconds=board.memory.last_seconds if request.is_partial else report.seconds,
    )


def accept(pull: Pull, board: Board, settings: Settings, by: str, reason: str) -> None:
    memory = board.memory
    still_worse = memory.outcome_if_accepted == Outcome.WORSE
    board = board.remembering(
        accepted=accepting.newest({**memory.accepted, **memory.slowdowns}),
        accepted_by=by,
        accepted_for=reason[:200],
        slowdowns={},
        is_worse=still_worse,
    )
    pull.set_label(settings.bot.regression_label, still_worse)
    if not (memory.run and memory.run.phase == "open"):
        title = wording.check_title("still-worse" if still_worse else "accepted")
        checks.report(pull, memory.result_commit, _CONCLUSIONS[memory.outcome_if_accepted], title)
    status = wording.status("accepted", by=by, reason=reason, still_worse=still_worse)
    comment.write(pull, replace(board, status=status))
