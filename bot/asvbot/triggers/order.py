"""What the bot is told of whoever runs its jobs, and what it tells them."""

from dataclasses import dataclass

from asvbot.triggers.request import Request


@dataclass(frozen=True)
class Caller:
    # Where a run can be watched.
    link: str = ""
    # In Actions. A new `attempt` makes an old event count again.
    workflow_run: int = 0
    attempt: str = ""


@dataclass(frozen=True)
class Order:
    summary: str
    start: Request | None = None
    # The pull request's other jobs are of no more use.
    cancel: bool = False
