"""From a pull request to its comment. This side holds the token, and runs none of the code."""

import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, parse_settings
from asvbot.errors import AsvbotError, ExitStatus, UsageError
from asvbot.git import Repository
from asvbot.github import comment
from asvbot.github.client import Access
from asvbot.github.pulls import Pull
from asvbot.measure.cache import cache_dir
from asvbot.measure.child_env import child_environment
from asvbot.model import Report
from asvbot.report import markdown
from asvbot.report.store import read_report, write_report
from asvbot.report.templating import OVERRIDES_FOLDER


def publish(access: Access, repo: str, number: int, report_file: Path) -> str:
    """Posts a report, and returns what to tell the user."""
    report = read_report(report_file)
    try:
        pull = Pull.open(access, repo, number)
        is_current = report.head.commit == pull.head_commit
        rendered = markdown.render(
            report,
            pull.base_files(OVERRIDES_FOLDER).get,
            comment.MOST_BYTES,
            newer_commit="" if is_current else pull.head_commit,
        )
        url = comment.post(pull, rendered.text, report.head.commit)
    except AsvbotError as error:
        again = ["asvbot", "publish", str(report_file), "--repo", repo, "--pr", str(number)]
        raise type(error)(
            f"{error}\nThe report is kept. To post it again: {shlex.join(again)}"
        ) from error
    if url is None:
        return "Not posted: the comment already has the result for a newer commit."
    if rendered.override_error:
        return f"Posted {url} with the built-in templates. {rendered.override_error}"
    return f"Posted {url}"


def measure(
    access: Access, repo: str, number: int, options: Options, report_file: Path | None
) -> tuple[Report, Path]:
    """Compares the pull request in a process that has no token, and keeps the report."""
    pull = Pull.open(access, repo, number)
    # A new clone each time: an earlier pull request's code could have planted hooks in a kept one.
    with tempfile.TemporaryDirectory(prefix="asvbot-pr-") as scratch:
        clone = _clone(pull, Path(scratch).resolve() / "clone")
        head = clone.commit(f"refs/pull/{number}/head")
        try:
            report = _compare(clone, pull.base_branch, head, options)
        except AsvbotError as error:
            with suppress(AsvbotError):  # The first error is the one to tell.
                comment.post(pull, markdown.render_failure(head, str(error)), head)
            raise
    name = f"{repo.replace('/', '-')}-{number}-{head[:12]}.json"
    report_file = (report_file or cache_dir() / "reports" / name).resolve()
    write_report(report, report_file)
    return report, report_file


def _clone(pull: Pull, path: Path) -> Repository:
    """With the base branch checked out, so that the asv config in force is the base branch's."""
    path.mkdir()
    clone = Repository(path)
    clone.run("init", "--quiet")
    clone.run("remote", "add", "--", "origin", pull.clone_url)
    refs = [f"refs/heads/{pull.base_branch}", f"refs/pull/{pull.remote.number}/head"]
    fetch = ["fetch", "--quiet", "--update-head-ok", "origin", *(f"+{ref}:{ref}" for ref in refs)]
    clone.run(*fetch, env=pull.git_credentials())
    clone.run("checkout", "--quiet", "--force", "--detach", refs[0])
    return clone


def _compare(clone: Repository, branch: str, head: str, options: Options) -> Report:
    base = f"refs/heads/{branch}"
    settings = parse_settings(clone.read(base, SETTINGS_PATH) or "", f"{SETTINGS_PATH} on {branch}")
    report_file, error_file = clone.path.with_name("report.json"), clone.path.with_name("error")
    outputs = [f"--json={report_file}", f"--error-file={error_file}"]
    with subprocess.Popen(
        [sys.executable, "-Pm", "asvbot", "compare", *options.flags(), *outputs, base, head],
        cwd=clone.path,
        env=child_environment(settings.pass_env),
        stdin=subprocess.DEVNULL,
    ) as process:
        try:
            status = process.wait()
        finally:
            process.terminate()
    if not report_file.exists():
        said = error_file.read_text("utf-8", "replace") if error_file.exists() else ""
        kind = UsageError if status == ExitStatus.BAD_USAGE else AsvbotError
        raise kind(said or f"The comparison ended with status {status} and no report.")
    report = read_report(report_file)
    if report.head.commit != head:
        raise AsvbotError(f"The comparison's report is not about {head[:10]}.")
    return report
