"""The bot's short texts, from their templates."""

from collections.abc import Sequence

from asvbot.config.settings import Settings
from asvbot.github.memory import Regression
from asvbot.report import templating


def status(phase: str, standing: Sequence[Regression], **details: object) -> str:
    return _render("status.md.j2", phase=phase, standing=standing, **details)


def reply(kind: str, **details: object) -> str:
    return _render("reply.md.j2", kind=kind, **details)


def check_title(phase: str, settings: Settings, other_pull: int = 0) -> str:
    share = settings.bot.min_decided
    return _render("check.txt.j2", phase=phase, min_decided=share, other_pull=other_pull)


def _render(template: str, **details: object) -> str:
    return templating.environment().get_template(template).render(**details).strip()
