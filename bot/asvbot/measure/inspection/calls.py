"""The untimed pass: processes with the libraries' logs on, which call each case on both sides."""

import itertools
import random
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from asvbot.errors import first_problem
from asvbot.measure.inspection.account import Account
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.worker import kernel_logs
from asvbot.measure.process.worker.requests import Inspect
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, SideName


@dataclass(frozen=True, eq=False, slots=True)
class Inspection:
    candidate: Candidate
    accounts: Mapping[SideName, Account] = field(default_factory=dict)
    faults: Mapping[SideName, Fault] = field(default_factory=dict)

    @property
    def is_skipped(self) -> bool:
        return all(side in self.faults and self.faults[side].skipped for side in SIDES)


def inspect_all(
    candidates: Sequence[Candidate], launchers: Launchers, deadline: Deadline
) -> dict[Candidate, Inspection]:
    """One that is not a `time_` case, or that the time did not reach, has nothing in it."""
    inspections = {candidate: Inspection(candidate) for candidate in candidates}
    timed = [candidate for candidate in candidates if candidate.entry.is_inspectable]
    apart = [each for each in timed if each.targets["head"].sides_meet]
    paired = [each for each in timed if not each.targets["head"].sides_meet]
    launchers = with_logs(launchers)
    with suppress(OutOfTime):
        for inspection in itertools.chain(
            _inspections(paired, launchers, deadline), _apart(apart, launchers, deadline)
        ):
            inspections[inspection.candidate] = inspection
    return inspections


def with_logs(launchers: Launchers) -> Launchers:
    return replace(launchers, variables={**launchers.variables, **kernel_logs.VARIABLES})


def _inspections(
    candidates: Sequence[Candidate], launchers: Launchers, deadline: Deadline
) -> Iterator[Inspection]:
    with closing(launchers.prepared(candidates, lambda each: each.targets, deadline)) as groups:
        for launcher, group in groups:
            for candidate in group:
                inspection = _inspect(candidate, launcher, in_turn=False)
                # The sides may have been in each other's way.
                if any(not (f.skipped or f.timed_out) for f in inspection.faults.values()):
                    inspection = _inspect(candidate, launcher, in_turn=True)
                yield inspection


def _apart(
    candidates: Sequence[Candidate], launchers: Launchers, deadline: Deadline
) -> Iterator[Inspection]:
    """One side's processes have ended before the other's start."""
    accounts: dict[Candidate, dict[SideName, Account]] = {each: {} for each in candidates}
    faults: dict[Candidate, dict[SideName, Fault]] = {each: {} for each in candidates}
    for side in SIDES:
        halves = {each.of(side): each for each in candidates if side in each.targets}
        for half in _inspections(list(halves), launchers.of(side), deadline):
            accounts[halves[half.candidate]] |= half.accounts
            faults[halves[half.candidate]] |= half.faults
    yield from (Inspection(each, accounts[each], faults[each]) for each in candidates)


def _inspect(candidate: Candidate, launcher: Launcher, in_turn: bool) -> Inspection:
    name, workspaces = uuid.uuid4().hex, {s: site.workspace for s, site in launcher.sites.items()}
    with launcher.start(candidate.targets, random.Random()) as pair:
        ask = pair.ask_in_turn if in_turn else pair.ask_both
        # Two calls, and the suite's own account.
        replies = ask(lambda side: Inspect(str(workspaces[side].room / name)), 3 * pair.timeout)
    accounts = {}
    for side, facts in replies.items():
        kept = workspaces[side].folder / name
        with suppress(FileNotFoundError):
            (workspaces[side].room / name).rename(kept)
        try:
            folder = {"folder": kept} if facts.get("outputs") else {}
            accounts[side] = Account.model_validate(facts | folder)
        except ValidationError as error:
            accounts[side] = Account(error=f"asvbot_inspect: {first_problem(error)}")
    return Inspection(candidate, accounts, pair.faults)
