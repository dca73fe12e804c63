"""The bot's short texts, from their templates."""

from asvbot.report import templating


def status(phase: str, **details: object) -> str:
    return _render("status.md.j2", phase=phase, **details)


def reply(kind: str, **details: object) -> str:
    return _render("reply.md.j2", kind=kind, **details)


def check_title(phase: str) -> str:
    return _render("check.txt.j2", phase=phase)


def _render(template: str, **details: object) -> str:
    return templating.environment().get_template(template).render(**details).strip()
