"""Works out from GitHub's API why the doorbell workflow ran.

A fork can edit that workflow, so its run is only a signal to look: nothing in it is trusted.
"""

from functools import partial

from asvbot.github.client import ACTIONS_LOGIN
from asvbot.github.events import Event, Ring
from asvbot.github.memory import Memory
from asvbot.github.pulls import Pull
from asvbot.github.timeline import timeline


def events_behind(
    ring: Ring, pull: Pull, memory: Memory, is_again: bool
) -> tuple[list[tuple[Event, int]], int]:
    """What may call for a run, the strongest first, and how far the timeline has been read.

    Each event comes with its place in the timeline. `is_again` is for a re-run of the workflow
    that started the latest run.
    """
    event = partial(Event, repo=ring.repo, number=pull.number)
    if not pull.is_open:
        return [(event(kind="closed", at=ring.at), 0)], memory.timeline_id
    happenings, read = timeline(pull), memory.timeline_id
    again = memory.run.timeline_id if is_again and memory.run else 0
    # As on GitHub, what a workflow does starts no other.
    new = [h for h in happenings if (h.id > read or h.id == again) and h.by != ACTIONS_LOGIN]
    labellings = {h.label_name: h for h in new if h.event == "labeled"}
    events = [
        (event(kind="label", by=h.by, at=h.created_at, label_name=name), h.id)
        for name, h in sorted(labellings.items(), key=lambda item: -item[1].id)
        if pull.has_label(name)
    ]
    # A push with nobody behind it counts only if its commit is new to us.
    by = next((h.by for h in new if h.event in ("reopened", "ready_for_review")), "")
    push = event(
        kind="push", by=ACTIONS_LOGIN if is_again else by, at=ring.at, commit=pull.head_commit
    )
    return [*events, (push, 0)], happenings[-1].id if happenings else read
