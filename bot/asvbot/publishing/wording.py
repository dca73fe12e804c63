"""The bot's short texts, from their templates."""

from collections.abc import Iterable

from asvbot.judge.decision import Decision
from asvbot.judge.reasons import Scope
from asvbot.report import markdown, templating
from asvbot.report.tallies import outcome_of


def status(phase: str, decision: Decision, **details: object) -> str:
    standing = [reason for reason in decision.reasons if reason.is_regression]
    return _render(
        "status.md.j2",
        phase=phase,
        outcome=outcome_of(decision),
        headline=markdown.headline_of(decision),
        standing=standing,
        doubts=[] if standing else decision.reasons,
        **{"scope": Scope(), "accepted": "", **details},
    )


def reply(kind: str, **details: object) -> str:
    return _render("reply.md.j2", kind=kind, **details)


def check_title(phase: str, *pulls: int) -> str:
    return _render("check.txt.j2", phase=phase, pulls=", ".join(f"#{each}" for each in pulls))


def check_summary(title: str, shown: Iterable[str], link: str) -> str:
    """`shown` is what the comment says of the commit. GitHub may replace a check's own link."""
    return _render("check.md.j2", title=title, shown=[*filter(None, shown)], link=link)


def _render(template: str, **details: object) -> str:
    return templating.environment().get_template(template).render(**details).strip()
