"""Acts on an event. Doing so twice, as after a crash or a second delivery, changes nothing more."""

from dataclasses import replace
from functools import partial

from asvbot.choices import Hardware
from asvbot.errors import UsageError
from asvbot.github.client import Access
from asvbot.github.comment import Comments
from asvbot.github.events import Event, Ring
from asvbot.github.memory import Run
from asvbot.github.pulls import Pull, pulls_from
from asvbot.github.timeline import was_head_at
from asvbot.publishing import wording
from asvbot.publishing.post import Post, settings_of
from asvbot.triggers import merge_groups, rules
from asvbot.triggers.order import Caller, Order
from asvbot.triggers.request import Request
from asvbot.triggers.rings import events_behind

_EVENTS_REMEMBERED = 20


def open_post(pull: Pull, caller: Caller) -> Post:
    try:
        settings = settings_of(pull)
    except UsageError as error:
        Comments(pull).reply(wording.reply("bad-settings", text=str(error)), pull.head_commit)
        raise
    post = Post(pull, settings, caller.link)
    if post.outdated:
        _cancel_workflow(pull, post.outdated, caller)
    return post


def respond(access: Access, event: Event, caller: Caller) -> Order:
    pull = Pull.open(access, event.repo, event.number)
    if event.kind == "merge_group":
        return merge_groups.respond(pull, event, caller)
    post = open_post(pull, caller)
    return _resent(post, _act(post, event, caller))


def answer(access: Access, ring: Ring, caller: Caller) -> Order:
    """Each pull request from the branch rings for itself, so one run for each ring is enough."""
    said = []
    for number in pulls_from(access, ring.repo, ring.source, ring.branch) if ring.source else ():
        post = open_post(Pull.open(access, ring.repo, number), caller)
        run = post.memory.run
        is_again = bool(caller.attempt and run and run.workflow_run == caller.workflow_run)
        own = caller if is_again else replace(caller, attempt="")
        events, timeline_id = events_behind(ring, post.pull, post.memory, is_again)
        post.remember(timeline_id=timeline_id)
        for event, labelling in events:
            order = _act(post, event, own, labelling)
            said.append(f"#{number}, {event.kind}: {order.summary}")
            if order.start:
                return replace(order, summary=" ".join(said))
        _resent(post, order)
    return Order(" ".join(said) or "No pull request is from that branch.")


def show_progress(access: Access, request: Request, seconds_left: float | None, link: str) -> None:
    post = open_post(Pull.open(access, request.repo, request.number), Caller(link))
    run = post.memory.run
    if run and run.id == request.id and run.phase == "open":
        post.status("running", commit=request.commit, seconds=seconds_left)
        post.comments.write(post.board)


def _resent(post: Post, order: Order) -> Order:
    """Any event is a chance to write what GitHub failed to take before."""
    if post.has_comment and not post.is_sent:
        post.send(with_comment=bool(post.memory.unsent))
    return replace(order, cancel=True) if post.outdated else order


def _act(post: Post, event: Event, caller: Caller, labelling: int = 0) -> Order:
    pull, memory, key = post.pull, post.memory, rules.identity(event, caller.attempt)
    run, is_repeat = memory.run, key in memory.handled
    if is_repeat and not (run and run.id == key and run.phase == "open"):
        return Order("This event has been handled.")
    # A repeat gets here if we died before its jobs were queued.
    memory = memory.having(run=None) if is_repeat or caller.attempt else memory
    response = rules.decide(event, _facts(post, event, key), post.settings, memory)
    if isinstance(response, rules.Ignore):
        is_over = run and run.phase == "done" and memory.blocks(pull.head_commit)
        if is_over and event.kind == "push" and event.by and pull.is_open:
            post.check_by_decision()  # While it was closed, another may have passed the commit.
        return Order(response.why)
    if event.kind == "comment":
        is_refusal = isinstance(response, rules.Reply) and response.kind != "help"
        pull.react(event.comment_id, "confused" if is_refusal else "eyes")
    if isinstance(response, rules.Reply):
        labels = list(post.settings.bot.labels)
        post.comments.reply(wording.reply(response.kind, labels=labels, **response.details), key)
        return Order(f"Replied: {response.kind}.")
    _note(post, event, key, has_seen_head=not isinstance(response, rules.Accept))
    match response:
        case rules.Accept():
            _accept(post, event.by, response)
            return Order(f"Accepted. {post.send()}")
        case rules.Stop(why):
            _stop(post, why, caller)
            said = post.send(with_comment=post.has_comment or why == "fork")
            return Order(f"Nothing is to run: {why}. {said}".strip(), cancel=True)
        case rules.Start(request):
            if not is_repeat:
                _start(post, request, caller, labelling)
            said = post.send(insist=False)
            return Order(f"Running {request.commit[:10]}. {said}", request, cancel=True)


def _facts(post: Post, event: Event, key: str) -> rules.Facts:
    pull, memory = post.pull, post.memory
    plain = Request.for_head(key, pull, post.settings.bot.shards)
    seen_at = memory.seen_at if memory.seen == pull.head_commit else None
    return rules.Facts(
        plain,
        pull.is_open,
        bool(pull.remote.draft),
        pull.labels,
        partial(pull.may_write, event.by),
        pull.changes_only,
        partial(was_head_at, pull, event.at, seen_at),
    )


def _note(post: Post, event: Event, key: str, has_seen_head: bool) -> None:
    """A head that has been seen gets no automatic run."""
    memory, pull = post.memory, post.pull
    post.remember(handled=(*memory.handled, key)[-_EVENTS_REMEMBERED:])
    if event.kind in ("label", "comment"):
        post.remember(ordered_at=max(memory.ordered_at, event.at.timestamp()))
    if has_seen_head and memory.seen != pull.head_commit:
        post.remember(seen=pull.head_commit, seen_at=pull.read_at)


def _start(post: Post, request: Request, caller: Caller, labelling: int) -> None:
    _cancel_run(post, caller)
    post.check("queued", "queued")
    run = Run(
        id=request.id,
        commit=request.commit,
        is_partial=request.is_partial,
        size=request.size,
        on_gpu=Hardware.GPU in request.hardware,
        workflow_run=caller.workflow_run,
        timeline_id=labelling,
    )
    post.remember(run=run)
    post.status("queued", seconds=post.memory.last_seconds)


def _stop(post: Post, why: str, caller: Caller) -> None:
    was_open, pull, memory = _cancel_run(post, caller), post.pull, post.memory
    if why in ("cancelled", "closed"):
        if was_open:
            post.status(why)
        return
    post.status(why)
    if why == "ignored-paths":
        post.check("skipped", why)  # A required check would otherwise be awaited for ever.
    elif memory.standing:
        post.check_by_decision()
    # A pass may be left from another base branch, or be that of another pull request.
    elif memory.result_commit != pull.head_commit and (pull.is_fork or post.shows_a_pass()):
        post.check("unasked", "fork" if pull.is_fork else "not-run")


def _cancel_run(post: Post, caller: Caller) -> bool:
    """Whether there was an open one."""
    run = post.memory.run
    if run is None or run.phase != "open":
        return False
    post.check("cancelled", "cancelled", run.commit)
    post.remember(run=run.model_copy(update={"phase": "cancelled"}))
    _cancel_workflow(post.pull, run, caller)
    return True


def _cancel_workflow(pull: Pull, run: Run, caller: Caller) -> None:
    if run.workflow_run not in (0, caller.workflow_run):
        pull.cancel_workflow(run.workflow_run)


def _accept(post: Post, by: str, accept: rules.Accept) -> None:
    memory, what = post.memory.with_doubts_accepted(), "doubts"
    if accept.is_for_slowdowns:
        memory, what = post.memory.with_slowdowns_accepted(), "slowdowns"
        memory = memory.having(accepted_by=by, accepted_for=accept.reason[:200])
    post.board = replace(post.board, memory=memory)
    run, details = memory.run, {"accepted": what, "by": by, "reason": accept.reason}
    post.show_decision(**details)
    if run and run.phase == "open" and not memory.standing:
        post.status("queued", seconds=memory.last_seconds, **details)
        post.check("queued", "queued", run.commit)
