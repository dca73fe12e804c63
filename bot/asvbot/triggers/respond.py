"""Acts on an event. Doing so twice, as after a crash or a second delivery, changes nothing more."""

import time
from dataclasses import dataclass, replace

from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.errors import UsageError
from asvbot.github import checks, comment
from asvbot.github.board import Board, Run
from asvbot.github.client import Access
from asvbot.github.events import Event
from asvbot.github.pulls import Pull
from asvbot.triggers import results, rules, wording
from asvbot.triggers.request import Request

_EVENTS_REMEMBERED = 20


@dataclass(frozen=True)
class Order:
    """For whatever runs the jobs."""

    summary: str
    start: Request | None = None
    # The pull request's other jobs are of no more use.
    cancel: bool = False


def settings_of(pull: Pull) -> Settings:
    text = pull.base_file(SETTINGS_PATH)
    try:
        return parse_settings(text or "", f"{SETTINGS_PATH} on {pull.base_branch}")
    except UsageError as error:
        comment.reply(pull, wording.reply("bad-settings", text=str(error)), pull.head_commit)
        raise


def respond(access: Access, event: Event, link: str = "", attempt: str = "") -> Order:
    """`link` is where a run can be watched. A new `attempt` makes an old event count again."""
    pull, key = Pull.open(access, event.repo, event.number), rules.identity(event, attempt)
    settings = settings_of(pull)
    found = comment.read(pull)
    board = found or Board()
    run = board.memory.run
    is_repeat = key in board.memory.handled
    if is_repeat and not (run and run.id == key and run.phase == "open"):
        return Order("This event has been handled.")
    # A repeat gets here if we died before its jobs were queued.
    memory = board.memory.model_copy(update={"run": None}) if is_repeat or attempt else board.memory
    decision = rules.decide(event, _facts(pull, event, key), settings, memory)
    if isinstance(decision, rules.Ignore):
        return Order(decision.why)
    if event.kind == "comment":
        pull.react(event.comment_id, "confused" if _is_refusal(decision) else "eyes")
    board = _noting(board, event, key, pull.head_commit)
    match decision:
        case rules.Reply(kind, details):
            text = wording.reply(kind, labels=list(settings.bot.labels), **details)
            comment.reply(pull, text, key)
            return Order(f"Replied: {kind}.")
        case rules.Accept(reason):
            results.accept(pull, board, settings, event.by, reason)
            return Order("The slowdowns are accepted.")
        case rules.Stop(why):
            _stop(pull, board, settings, why, has_comment=found is not None)
            return Order(f"Nothing is to run: {why}.", cancel=True)
        case rules.Start(request):
            if not is_repeat:
                _start(pull, board, request, link)
            return Order(f"Running {request.commit[:10]}.", request, cancel=True)


def show_progress(access: Access, request: Request, seconds_left: float | None, link: str) -> None:
    pull = Pull.open(access, request.repo, request.number)
    board = comment.read(pull)
    run = board.memory.run if board else None
    if board and run and run.id == request.id and run.phase == "open":
        details = {"seconds": seconds_left, "link": link, "shown": board.commit}
        status = wording.status("running", commit=request.commit, **details)
        comment.write(pull, replace(board, status=status))


def _is_refusal(decision: rules.Decision) -> bool:
    return isinstance(decision, rules.Reply) and decision.kind != "help"


def _facts(pull: Pull, event: Event, key: str) -> rules.Facts:
    plain = Request(
        id=key,
        repo=pull.repository.full_name,
        number=event.number,
        clone_url=pull.clone_url,
        base_branch=pull.base_branch,
        commit=pull.head_commit,
        is_fork=pull.is_fork,
    )
    may_write = lambda: pull.may_write(event.by)  # noqa: E731
    return rules.Facts(
        plain, pull.is_open, bool(pull.remote.draft), pull.labels, may_write, pull.changed_paths
    )


def _noting(board: Board, event: Event, key: str, head: str) -> Board:
    memory = board.memory
    board = board.remembering(handled=(*memory.handled, key)[-_EVENTS_REMEMBERED:])
    if event.kind in ("label", "comment"):
        board = board.remembering(ordered_at=max(memory.ordered_at, event.at.timestamp()))
    return board if memory.seen == head else board.remembering(seen=head, seen_at=time.time())


def _start(pull: Pull, board: Board, request: Request, link: str) -> None:
    _close_check(pull, board.memory.run)
    check = checks.report(pull, request.commit, "queued", wording.check_title("queued"), link)
    run = Run(id=request.id, commit=request.commit, is_partial=request.is_partial, check=check)
    details = {"seconds": board.memory.last_seconds, "link": link, "shown": board.commit}
    status = wording.status("queued", commit=request.commit, **details)
    comment.write(pull, replace(board.remembering(run=run), status=status))


def _stop(pull: Pull, board: Board, settings: Settings, why: str, has_comment: bool) -> None:
    run = board.memory.run
    was_open = run is not None and run.phase == "open"
    _close_check(pull, run)
    if run and was_open:
        board = board.remembering(run=run.model_copy(update={"phase": "cancelled"}))
    if why == "ignored-paths":
        # A required check would otherwise be awaited for ever.
        checks.report(pull, pull.head_commit, "skipped", wording.check_title(why))
        pull.set_label(settings.bot.regression_label, False)
        board = board.remembering(is_worse=False)
    if was_open or why not in ("cancelled", "closed"):
        details = {"labels": list(settings.bot.labels), "shown": board.commit}
        board = replace(board, status=wording.status(why, commit=pull.head_commit, **details))
    if has_comment or why == "fork":
        comment.write(pull, board)


def _close_check(pull: Pull, run: Run | None) -> None:
    if run and run.phase == "open":
        title = wording.check_title("cancelled")
        checks.report(pull, run.commit, "cancelled", title, check=run.check)
