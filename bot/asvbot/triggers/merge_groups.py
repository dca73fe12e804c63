"""The check for a merge queue's commit, which holds one pull request and all those ahead of it."""

from collections.abc import Iterable

from asvbot.errors import UsageError
from asvbot.github import checks
from asvbot.github.comment import Comments
from asvbot.github.events import Event
from asvbot.github.memory import CheckState
from asvbot.github.merge_queue import is_queued, members
from asvbot.github.pulls import Pull
from asvbot.judge import acceptances
from asvbot.judge.decision import State, decide
from asvbot.judge.ledger import Ledger
from asvbot.judge.reasons import Scope
from asvbot.judge.rules import with_max_loss
from asvbot.model import Report
from asvbot.publishing import wording
from asvbot.publishing.post import CHECKS, settings_of
from asvbot.report import markdown
from asvbot.triggers import rules
from asvbot.triggers.order import Caller, Order
from asvbot.triggers.request import Request

_MOST_BYTES = 60_000


def respond(last: Pull, event: Event, caller: Caller) -> Order:
    group, base = members(last, event.parent)
    numbers = tuple(pull.number for pull in group)

    def tell(state: CheckState, title: str) -> str:
        _set_check(last, event.commit, state, title, "", caller.link)
        return title

    if waiting := [pull.number for pull in group if not checks.has_passed(last, pull.head_commit)]:
        return Order(tell("action_required", wording.check_title("group-blocked", *waiting)))
    try:
        bot = settings_of(last).bot
    except UsageError:  # With no check, the queue would wait until its time is up.
        tell("action_required", wording.check_title("bad-settings"))
        raise
    if not bot.measure_merge_groups:
        return Order(tell("success", wording.check_title("group-passed", *numbers)))
    request = Request.for_head(rules.identity(event, caller.attempt), last, bot.shards)
    update = {
        "commit": event.commit,
        # Groups ahead may merge while this one's jobs wait.
        "base": base,
        "group": event.group,
        "members": numbers,
        "is_fork": any(pull.is_fork for pull in group),
        "hardware": rules.hardware_for(bot.gpu),
    }
    said = tell("queued", wording.check_title("queued"))
    return Order(said, request.model_copy(update=update))


def finish(last: Pull, request: Request, result: Report | str, caller: Caller) -> str:
    if not is_queued(last, request.commit):
        return "Not posted: the merge queue no longer has this group."
    group = [last if number == last.number else last.other(number) for number in request.members]
    commit, ledger = request.commit, _accepted_in(group, request.commit)
    try:
        if isinstance(result, Report):
            result = acceptances.applied(with_max_loss(result, settings_of(last)), ledger.accepted)
    except UsageError as error:
        result = str(error)
    decision = decide(ledger.after_result(commit, result, Scope()), commit)
    if isinstance(result, Report):
        result = result.model_copy(update={"pull_request": ""})  # No command applies to a group.
        text = markdown.render(result, None, _MOST_BYTES, decision, link=caller.link).text
    else:
        text = markdown.render_failure(commit, result, held=True)
    headline = markdown.headline_of(decision, result)
    _set_check(last, commit, CHECKS[decision.state], headline, text, caller.link)
    if decision.state is not State.PASS and last.is_open:
        pulls = ", ".join(f"#{number}" for number in request.members)
        said = wording.reply("group-failed", commit=commit, pulls=pulls, result=text)
        Comments(last).reply(said, f"group-{request.id}")
    return headline


def _accepted_in(group: Iterable[Pull], commit: str) -> Ledger:
    """Two accepted slowdowns of one case multiply."""
    accepted: dict[str, float] = {}
    doubts: list[str] = []
    for pull in group:
        if board := Comments(pull).read():
            for key, limit in board.memory.accepted.items():
                accepted[key] = accepted.get(key, 1) * limit
            doubts += board.memory.accepted_doubts
    return Ledger(accepted=accepted, result_commit=commit, accepted_doubts=tuple(doubts))


def _set_check(
    pull: Pull, commit: str, state: CheckState, title: str, text: str, link: str
) -> None:
    summary = wording.check_summary(title, [text], link)
    for write in checks.writes(pull, checks.Check(commit, state, title, summary, link)):
        write()
