"""What an event calls for: a pure function of the event, the pull request and the settings."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from asvbot.choices import Hardware, Size
from asvbot.config.settings import Settings
from asvbot.github.events import Event
from asvbot.github.memory import Memory
from asvbot.judge import decision
from asvbot.judge.reasons import Reason
from asvbot.triggers.commands import Command, Mistake, command_in
from asvbot.triggers.request import Request


@dataclass(frozen=True)
class Facts:
    """The pull request as it is now, which a late event no longer describes."""

    # A request to run its head on the CPU.
    plain: Request
    is_open: bool
    is_draft: bool
    labels: Sequence[str]
    # Each costs a call to GitHub.
    sender_may_write: Callable[[], bool]
    changes_only: Callable[[Collection[str]], bool]
    head_is_as_at_the_event: Callable[[], bool]


@dataclass(frozen=True)
class Ignore:
    why: str


@dataclass(frozen=True)
class Start:
    request: Request


@dataclass(frozen=True)
class Stop:
    """Nothing is to run. `why` picks the status line."""

    why: str


@dataclass(frozen=True)
class Reply:
    kind: str
    details: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Accept:
    reason: str
    # Or else the doubts about the head commit.
    is_for_slowdowns: bool


Response = Ignore | Start | Stop | Reply | Accept


def identity(event: Event, attempt: str = "") -> str:
    """The same for every delivery of one event."""
    return hashlib.sha256(f"{event.model_dump_json()}{attempt}".encode()).hexdigest()[:20]


def decide(event: Event, facts: Facts, settings: Settings, memory: Memory) -> Response:
    if event.kind == "comment":
        return _on_comment(event, facts, settings, memory)
    if not facts.is_open:
        return Stop("closed") if memory.run else Ignore("The pull request is closed.")
    if event.kind == "closed":
        return Ignore("The pull request has been opened again.")
    if event.commit not in ("", facts.plain.commit):
        return Ignore("The pull request has a newer commit.")
    if event.kind == "label":
        return _on_label(event, facts, settings, memory)
    if not event.by and memory.seen == event.commit:
        return Ignore("This commit is not new.")
    return _on_push(facts, settings, memory)


def _on_push(facts: Facts, settings: Settings, memory: Memory) -> Response:
    run, bot = memory.run, settings.bot
    is_running = run and run.commit == facts.plain.commit and run.phase != "cancelled"
    if run and is_running and (not run.is_partial or facts.plain.is_fork):
        return Ignore("This commit has its run.")
    if facts.is_draft:
        return Stop("draft")
    # Only a run can clear a regression.
    if not memory.standing and facts.changes_only(bot.ignore_paths):
        return Stop("ignored-paths")
    if not bot.automatic:
        return Stop("manual")
    if facts.plain.is_fork:
        return Stop("fork")
    return _start(facts, hardware=hardware_for(bot.gpu), explain=bot.explain)


def _on_label(event: Event, facts: Facts, settings: Settings, memory: Memory) -> Response:
    known = {name.lower(): label for name, label in settings.bot.labels.items()}
    if event.label_name.lower() not in known:
        return Ignore("That is not a benchmark label.")
    if not facts.sender_may_write():
        return Reply("no-access")
    if event.at.timestamp() < memory.ordered_at:
        return Ignore("A later order has come first.")
    if facts.plain.is_fork and not event.commit and not facts.head_is_as_at_the_event():
        return Reply("name-the-commit", {"commit": facts.plain.commit})
    labels = [known[n] for n in map(str.lower, (event.label_name, *facts.labels)) if n in known]
    size = max((label.size for label in labels), key=[*Size].index)
    on_gpu = settings.bot.gpu or any(label.gpu for label in labels)
    return _start(facts, hardware=hardware_for(on_gpu), size=size, explain=settings.bot.explain)


def _on_comment(event: Event, facts: Facts, settings: Settings, memory: Memory) -> Response:
    command = command_in(event.text)
    if command is None or command == command_in(event.former_text or ""):
        return Ignore("The comment has no new command.")
    if isinstance(command, Mistake):
        return Reply(command.kind, {"text": command.text, "nearest": command.nearest})
    if command.verb == "help":
        return Reply("help")
    if not facts.sender_may_write():
        return Reply("no-access")
    if not facts.is_open:
        return Reply("closed")
    if command.verb == "accept":
        return _on_accept(command.reason, event, facts.plain.commit, memory)
    if event.at.timestamp() < memory.ordered_at:
        return Ignore("A later order has come first.")
    if command.verb == "cancel":
        return Stop("cancelled")
    return _refusal(command, facts) or _on_run(command, facts, settings, memory)


def _on_accept(reason: str, event: Event, head: str, memory: Memory) -> Response:
    """It answers the decision as it stands: a maintainer who accepts a slowdown has not thereby
    accepted the cases that were not decided."""
    if any(each.is_slowdown for each in memory.standing):
        return Accept(reason, is_for_slowdowns=True)
    # GitHub's times are cut to the second.
    came_later = memory.seen == head and memory.seen_at > event.at.timestamp() + 1
    is_unknown = decision.decide(memory, head).state is decision.State.UNKNOWN
    if is_unknown and memory.result_commit == head and not came_later:
        return Accept(reason, is_for_slowdowns=False)
    return Reply("nothing-to-accept")


def _refusal(command: Command, facts: Facts) -> Reply | None:
    """A comment names no commit, and a push can land between it and our look at the branch."""
    head = facts.plain.commit
    if not head.startswith(command.commit):
        return Reply("not-the-head", {"text": command.commit, "commit": head})
    # A short hash is not enough: its author can make two commits that share one.
    if facts.plain.is_fork and command.commit != head and not facts.head_is_as_at_the_event():
        return Reply("name-the-commit", {"commit": head})
    return None


def _on_run(command: Command, facts: Facts, settings: Settings, memory: Memory) -> Response:
    backends: dict[Hardware, tuple[str, ...]] = {}
    for name in command.backends:
        hardware = Hardware.GPU if name in settings.gpu_backends else Hardware.CPU
        backends[hardware] = (*backends.get(hardware, ()), name)
    labels = [label for name, label in settings.bot.labels.items() if name in facts.labels]
    on_gpu = settings.bot.gpu or any(label.gpu for label in labels)
    reasons = decision.decide(memory, facts.plain.commit).reasons
    chosen = _chosen(command.choice, reasons)
    if command.choice and not chosen:
        return Reply(f"no-{command.choice}")
    on_gpu |= any(each.on_gpu for each in chosen or reasons)
    # Only a whole run can settle what is not about one known case.
    ids = [each.key for each in chosen] if all(each.is_about_case for each in chosen) else []
    return _start(
        facts,
        hardware=tuple(sorted(backends)) or hardware_for(on_gpu),
        bench=command.bench,
        cases=(*command.cases, *ids),
        backends=backends,
        size=(chosen and chosen[0].size) or command.size,
        base=command.base,
        explain=settings.bot.explain or command.verb == "bisect",
    )


def _chosen(choice: str, reasons: Sequence[Reason]) -> list[Reason]:
    if choice == "worst":
        return sorted((each for each in reasons if each.is_regression), key=lambda e: -e.limit)[:1]
    return [each for each in reasons if choice and not each.is_regression]


def hardware_for(on_gpu: bool) -> tuple[Hardware, ...]:
    return (Hardware.CPU, Hardware.GPU) if on_gpu else (Hardware.CPU,)


def _start(facts: Facts, **choices: object) -> Start:
    return Start(facts.plain.model_copy(update=choices))
