"""From a pull request to its comment. This side holds the token, and runs none of the code."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.choices import Size
from asvbot.commands.job import Job
from asvbot.config.options import Options
from asvbot.config.settings import Settings
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.client import Access
from asvbot.github.pulls import Pull
from asvbot.host.cache import cache_dir
from asvbot.host.sandbox import require_sandbox
from asvbot.judge.decision import Decision
from asvbot.judge.reasons import Scope
from asvbot.model import Report
from asvbot.publishing.post import Post, settings_of
from asvbot.report import markdown
from asvbot.report.merging import merged
from asvbot.report.store import read_report, write_report

_MOST_SUMMARY_BYTES = 2**20 - 1000


@dataclass(frozen=True)
class Posted:
    """For the pull request's head, with all that stood before."""

    decision: Decision
    headline: str
    # For the user.
    remarks: str


def publish(access: Access, repo: str, number: int, *files: Path) -> Posted:
    """Posts the reports of one run."""
    reports = [read_report(file) for file in files]
    for file, report in zip(files, reports, strict=True):
        if report.pull_request.lower() not in ("", f"{repo}#{number}".lower()):
            raise UsageError(f"{file} is the report for {report.pull_request}.")
    report = merged(reports)
    write_job_summary(report)
    size = next((each for each in Size if each in report.flag("size")), Size.QUICK)
    scope = Scope(size, is_filtered=report.selection not in ("", "--hardware=cpu"))
    try:
        return _post(access, repo, number, report.head.commit, report, scope)
    except AsvbotError as error:
        again = ["asvbot", "publish", *map(str, files), "--repo", repo, "--pr", str(number)]
        raise type(error)(
            f"{error}\nThe report is kept. To post it again: {shlex.join(again)}"
        ) from error


def _post(
    access: Access, repo: str, number: int, commit: str, result: Report | str, scope: Scope
) -> Posted:
    pull = Pull.open(access, repo, number)
    try:
        settings, remark = settings_of(pull), ""
    except UsageError as error:
        settings, remark = Settings(), f"\nThe default settings were used. {error}"
    post = Post(pull, settings)
    if commit != pull.head_commit == post.board.commit:
        said = "Not posted: the comment already has the result for a newer commit."
        return Posted(post.decision, markdown.headline_of(post.decision), said)
    if isinstance(result, Report) and not _is_about(pull, result):
        scope = replace(scope, has_other_base=True)
        remark += (
            "\nIt can neither pass nor fail the check: it does not compare a commit of the "
            f"pull request with its merge base on {pull.base_branch}, under one condition."
        )
    post.result(commit, result, scope, key=commit)
    return Posted(post.decision, post.headline, post.send() + remark)


def _is_about(pull: Pull, report: Report) -> bool:
    head = report.head.commit
    is_its_own = report.pull_request or pull.merge_base(pull.head_commit, head) == head
    is_plain = bool(is_its_own) and not report.conditions
    return is_plain and pull.merge_base(head=head) == report.base.commit


def write_job_summary(result: Report | str, commit: str = "") -> None:
    """In Actions. It needs no token, so it stands even where the comment cannot be posted.

    Earlier runs and acceptances are not known here, so it gives the results and no decision.
    """
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        if isinstance(result, str):
            text = markdown.render_failure(commit, result, held=True)
        else:
            text = markdown.render(result, most_bytes=_MOST_SUMMARY_BYTES, held=True).text
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(text)


def measure(
    access: Access, repo: str, number: int, options: Options, report_file: Path | None
) -> tuple[Report, Path]:
    """Compares the pull request, and keeps the report."""
    pull = Pull.open(access, repo, number)
    head, credentials = pull.head_commit, access.git_credentials(pull.clone_url)
    job = Job(repo, number, pull.clone_url, pull.base_branch, head, "", credentials, pull.is_fork)
    if pull.is_fork:
        try:
            require_sandbox()
        except UsageError as error:
            raise UsageError(
                f"#{number} is from a fork, so it runs only in the sandbox. {error}"
            ) from error
        options = replace(options, sandbox=True)
    try:
        report = job.run(options)
    except AsvbotError as error:
        scope = Scope(options.size, is_filtered=bool(options.filter_flags()))
        is_mistyped = scope.is_filtered and isinstance(error, UsageError)
        with suppress(AsvbotError):  # The first error is the one to tell.
            posted = None if is_mistyped else _post(access, repo, number, head, str(error), scope)
            if posted and not isinstance(error, UsageError):
                error.status = posted.decision.exit_status
        raise
    name = f"{repo.replace('/', '-')}-{number}-{head[:12]}.json"
    report_file = (report_file or cache_dir() / "reports" / name).resolve()
    write_report(report, report_file)
    return report, report_file
