"""The comment: as much of a report as fits, worst first."""

import bisect
import re
from collections import Counter
from dataclasses import dataclass

from asvbot.errors import UsageError
from asvbot.judge.decision import Decision, decide_run
from asvbot.model import Report
from asvbot.report import templating
from asvbot.report.escaping import one_line
from asvbot.report.tallies import count_passing, count_reasons, outcome_of
from asvbot.report.view import View, view_of

_WEEKLY_ROWS = 30


@dataclass(frozen=True)
class Comment:
    text: str
    # Why the repository's own templates were passed over, if they were.
    override_error: str = ""


def render(
    report: Report,
    overrides: templating.Overrides | None = None,
    most_bytes: int | None = None,
    decision: Decision | None = None,
    **notices: object,
) -> Comment:
    """docs/report.md lists the `notices`, which say what only the pull request knows."""
    view = view_of(report, decision)
    unset = dict.fromkeys(("newer_commit", "link", "source_url", "held", "help_url"), "")
    notices = {**unset, "acceptance": ("", ""), **notices}
    error = ""
    if overrides:
        try:
            return Comment(_fit(view, overrides, most_bytes, **notices, error=""))
        except Exception as problem:  # A template can raise anything, and must not cost the result.
            line = f" (line {problem.lineno})" if hasattr(problem, "lineno") else ""
            error = f"{type(problem).__name__}: {problem}{line}"
    return Comment(_fit(view, None, most_bytes, **notices, error=error), error)


def headline(report: Report, held: bool = False) -> str:
    """If `held`, it counts the cases and gives no decision."""
    return headline_of(decide_run(report), report, held, gates=False)


def headline_of(
    decision: Decision, result: Report | str | None = None, held: bool = False, gates: bool = True
) -> str:
    """With the `result` that it rests on, it also counts the cases that pass.

    With `gates`, it says what that means for the check.
    """
    run = {
        "outcome": outcome_of(decision),
        "conditions": isinstance(result, Report) and bool(result.conditions),
        "reasons": count_reasons(decision),
        "passing": count_passing(result, decision) if isinstance(result, Report) else Counter(),
    }
    template = templating.environment().get_template("headline.txt.j2")
    return one_line(template.render(run=run, held=held, gates=gates))


def without_headline(comment: str) -> str:
    return re.sub(r"\A\*\*[🔴🟡🟢].*\s*", "", comment)


def render_announcement(headline: str, commit: str, author: str) -> str:
    template = templating.environment().get_template("announcement.md.j2")
    return template.render(author=author, commit=commit, headline=headline)


def render_weekly(report: Report, stands: bool, link: str, source_url: str) -> tuple[str, str]:
    """The issue's title and body."""
    view, template = view_of(report), templating.environment().get_template("weekly.md.j2")
    facts = {"stands": stands, "link": link, "source_url": source_url}
    title, _, body = template.render(run=view.cut_to(_WEEKLY_ROWS), **facts).partition("\n")
    return title, body.strip()


def render_failure(commit: str, message: str, held: bool = False) -> str:
    """For a run with no report, so that an earlier all-clear does not stand."""
    template = templating.environment().get_template("failure.md.j2")
    return template.render(commit=commit, message=message, held=held)


def _fit(
    view: View, overrides: templating.Overrides | None, most_bytes: int | None, **notices: object
) -> str:
    template = templating.environment(overrides).get_template("comment.md.j2")

    def text(size: int) -> str:
        return template.render(run=view.cut_to(size), **notices).strip() + "\n"

    if most_bytes is None:
        return text(view.size)
    # No row is under eight bytes, which bounds the search on a huge report.
    sizes = range(min(view.size, most_bytes // 8) + 1)
    if len((whole := text(sizes[-1])).encode()) <= most_bytes:
        return whole
    fitting = bisect.bisect_right(sizes, most_bytes, key=lambda size: len(text(size).encode()))
    if not fitting:
        raise UsageError("Even with no rows, the comment is over GitHub's size limit.")
    return text(fitting - 1)
