"""Runs each of pytest's tests once, to learn what it needs before any of them is timed.

A test holds its fixtures while the other side runs, and its call is repeated as often as we like.
Where it cannot bear the one, its sides take turns. Where not the other, it keeps its own count.
"""

import random
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.pair import ProcessPair, common_file
from asvbot.measure.process.worker.requests import FindRemains, TimeSlot, WarmUp
from asvbot.measure.suite.matching import Candidate

# About as many as a visit makes.
_SECONDS_OF_CALLS, _MOST_CALLS = 0.01, 1000


def rehearse(
    candidates: Sequence[Candidate], launchers: Launchers, deadline: Deadline
) -> list[Candidate]:
    """Each with what it turned out to need, and with its group and `extra_info`."""
    found = {candidate: candidate for candidate in candidates}
    for side_by_side in (True, False):
        own = {
            each if side_by_side else each.of("head"): each
            for each in candidates
            if each.targets["head"].sides_meet != side_by_side
        }
        groups = (launchers if side_by_side else launchers.of("head")).prepared(
            list(own), lambda each: each.targets, deadline
        )
        with suppress(OutOfTime), closing(groups):
            for launcher, group in groups:
                for tried in group:
                    found[own[tried]] = _rehearsed(own[tried], tried, launcher, launchers.note)
    return list(found.values())


def _rehearsed(
    candidate: Candidate, tried: Candidate, launcher: Launcher, note: Callable[[str], None]
) -> Candidate:
    label, (pair, shared) = candidate.case.label, _run(tried, launcher)
    failed = {side: fault for side, fault in pair.faults.items() if not fault.skipped}
    notes = pair.notes.get("head")
    for side, fault in failed.items():
        alone = _run(tried.of(side), launcher)[0] if len(tried.targets) > 1 else pair
        if side not in alone.faults:
            shared = shared or "something that only one can have"
        # Where base bears more calls, it is head's fault that it does not.
        elif not fault.timed_out and (side == "base" or "base" not in tried.targets):
            alone = _run(tried.of(side).but(keeps_count=True), launcher)[0]
            if side not in alone.faults:
                note(f"{label} is called only as often as it asks, since more calls fail it.")
                candidate = candidate.but(keeps_count=True)
        notes = notes or alone.notes.get("head")
    if shared:
        note(f"The sides of {label} run one after the other, since both use {shared}.")
        candidate = candidate.but(sides_meet=True)
    return replace(candidate, case=candidate.case.model_copy(update=vars(notes) if notes else {}))


def _run(candidate: Candidate, launcher: Launcher) -> tuple[ProcessPair, str]:
    """The pair as it ended, and a file or an address that both its sides used."""
    with launcher.start(candidate.targets, random.Random(), watched=True) as pair:
        attributes = pair.ask_both(lambda _: WarmUp())
        if not any(each.wants_first_call for each in attributes.values()):
            slots = pair.ask_both(lambda _: TimeSlot(1))
            longest = max((slot.elapsed for slot in slots.values()), default=_SECONDS_OF_CALLS)
            if calls := min(_MOST_CALLS, int(_SECONDS_OF_CALLS / longest)):
                pair.ask_both(lambda _: TimeSlot(calls))
        remains = pair.ask_both(lambda _: FindRemains())
    return pair, common_file(remains)
