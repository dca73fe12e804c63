"""From a pull request to its comment. This side holds the token, and runs none of the code."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from asvbot.commands.job import Job
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.github import comment
from asvbot.github.board import Board
from asvbot.github.client import Access
from asvbot.github.pulls import Pull
from asvbot.measure.build.cache import cache_dir
from asvbot.model import Outcome, Report
from asvbot.report import accepting, markdown
from asvbot.report.store import read_report, write_report
from asvbot.report.templating import OVERRIDES_FOLDER

_MOST_SUMMARY_BYTES = 2**20 - 1000


def publish(access: Access, repo: str, number: int, report_file: Path) -> str:
    """Posts a report, and returns what to tell the user."""
    report = read_report(report_file)
    if report.pull_request.lower() not in ("", f"{repo}#{number}".lower()):
        raise UsageError(f"{report_file} is the report for {report.pull_request}.")
    write_job_summary(report)
    try:
        pull = Pull.open(access, repo, number)
        found = comment.read(pull)
        board = found or Board()
        is_current = report.head.commit == pull.head_commit
        if not is_current and board.commit == pull.head_commit:
            return "Not posted: the comment already has the result for a newer commit."
        report = accepting.applied(report, board.memory.accepted)
        is_worse = report.outcome is Outcome.WORSE
        if found and is_current and is_worse and not board.memory.is_worse:
            announce(pull, report, pull.head_commit)
        board, override_error = with_result(board.remembering(is_worse=is_worse), pull, report)
        url = comment.write(pull, board)
    except AsvbotError as error:
        again = ["asvbot", "publish", str(report_file), "--repo", repo, "--pr", str(number)]
        raise type(error)(
            f"{error}\nThe report is kept. To post it again: {shlex.join(again)}"
        ) from error
    if override_error:
        return f"Posted {url} with the built-in templates. {override_error}"
    return f"Posted {url}"


def with_result(board: Board, pull: Pull, report: Report, link: str = "") -> tuple[Board, str]:
    """The board showing `report`, and why the repository's templates failed, if they did."""
    rendered = markdown.render(
        report,
        pull.base_files(OVERRIDES_FOLDER).get,
        board.room_for_result,
        newer_commit="" if report.head.commit == pull.head_commit else pull.head_commit,
        link=link,
        source_url=pull.repository.html_url,
        acceptance=(board.memory.accepted_by, board.memory.accepted_for),
    )
    shown = replace(board, status="", result=rendered.text, commit=report.head.commit)
    return shown, rendered.override_error


def announce(pull: Pull, report: Report, key: str) -> None:
    """An edit notifies nobody."""
    comment.reply(pull, markdown.render_announcement(report, pull.author), f"worse-{key}")


def write_job_summary(result: Report | str, commit: str = "") -> None:
    """In Actions. It needs no token, so it stands even where the comment cannot be posted."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        if isinstance(result, str):
            text = markdown.render_failure(commit, result)
        else:
            text = markdown.render(result, most_bytes=_MOST_SUMMARY_BYTES).text
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(text)


def measure(
    access: Access, repo: str, number: int, options: Options, report_file: Path | None
) -> tuple[Report, Path]:
    """Compares the pull request, and keeps the report."""
    pull = Pull.open(access, repo, number)
    head, credentials = pull.head_commit, access.git_credentials(pull.clone_url)
    job = Job(repo, number, pull.clone_url, pull.base_branch, head, credentials=credentials)
    try:
        report = job.run(options)
    except AsvbotError as error:
        with suppress(AsvbotError):  # The first error is the one to tell.
            comment.post(pull, markdown.render_failure(head, str(error)), head)
        raise
    name = f"{repo.replace('/', '-')}-{number}-{head[:12]}.json"
    report_file = (report_file or cache_dir() / "reports" / name).resolve()
    write_report(report, report_file)
    return report, report_file
