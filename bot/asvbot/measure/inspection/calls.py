"""The one untimed pass. Each case runs on both sides, with a trace and the libraries' logs on.

It shows a case's kernels, memory and outputs, what it needs to be timed, and whether it must be.
"""

import itertools
import random
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import ValidationError

from asvbot.errors import first_problem
from asvbot.measure.inspection.account import Account
from asvbot.measure.inspection.timing import choose_setups, short_pair
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.pair import PairFailed, ProcessPair, common_file
from asvbot.measure.process.worker import kernel_logs, requests
from asvbot.measure.process.worker.messages import Inspected, Notes, Remains
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Pair, SideName
from asvbot.plan.differences import Differences
from asvbot.plan.reach import UNTRACED, Reach, reach_of
from asvbot.plan.trace import Trace

# For two calls and the suite's own account, or for one that the trace slows.
_TIMEOUTS = 4
_SLOW_START = 0.05


@dataclass(frozen=True, eq=False, slots=True)
class Inspection:
    # With what it has turned out to need.
    candidate: Candidate
    accounts: Mapping[SideName, Account] = field(default_factory=dict)
    faults: Mapping[SideName, Fault] = field(default_factory=dict)
    reach: Reach = UNTRACED
    # Of a case that nothing reaches.
    short_pair: Pair | None = None

    @property
    def is_skipped(self) -> bool:
        sides = SIDES if self.candidate.base_fault else self.candidate.targets
        return all(side in self.faults and self.faults[side].skipped for side in sides)

    @property
    def failures(self) -> dict[SideName, Fault]:
        return {side: fault for side, fault in self.faults.items() if not fault.skipped}


@dataclass
class _Attempt:
    inspection: Inspection
    traces: dict[SideName, list[Trace]] = field(default_factory=dict)
    notes: Notes | None = None
    # A file or an address that both sides used.
    common: str = ""


def inspect_all(
    candidates: Sequence[Candidate],
    launchers: Launchers,
    deadline: Deadline,
    differences: Mapping[str, Differences] = {},
    on_progress: Callable[[int, int], None] = lambda done, of: None,
) -> list[Inspection]:
    """One that the time did not reach has nothing in it. Sites with `differences` are traced."""
    inspector = _Inspector(launchers, deadline, differences)
    wanted = [c for c in candidates if c.entry.is_inspectable or _site(c) in differences]
    found: dict[Candidate, Inspection] = {}
    with suppress(OutOfTime):
        for candidate, inspection in itertools.chain(
            inspector.paired([each for each in wanted if not each.targets["head"].sides_meet]),
            inspector.apart([each for each in wanted if each.targets["head"].sides_meet]),
        ):
            found[candidate] = inspection
            on_progress(len(found), len(wanted))
    return [found.get(each) or Inspection(each) for each in candidates]


def with_logs(launchers: Launchers) -> Launchers:
    return replace(launchers, variables={**launchers.variables, **kernel_logs.VARIABLES})


class _Inspector:
    def __init__(
        self, launchers: Launchers, deadline: Deadline, differences: Mapping[str, Differences]
    ) -> None:
        tracing = {
            site: {side: _start_of_trace(each, side) for side in SIDES}
            for site, each in differences.items()
        }
        self._launchers = replace(with_logs(launchers), tracing=tracing)
        self._deadline, self._differences = deadline, differences

    def paired(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Inspection]]:
        groups = self._launchers.prepared(candidates, lambda each: each.targets, self._deadline)
        with closing(groups):
            for launcher, group in groups:
                yield from ((each, self._inspect(each, launcher).inspection) for each in group)

    def apart(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Inspection]]:
        def half(side: SideName, candidate: Candidate, launcher: Launcher) -> _Attempt:
            return self._inspect(candidate.of(side), launcher)

        on_one_side = partial(self._launchers.on_one_side, deadline=self._deadline)
        halves = [
            dict(on_one_side(side, candidates, lambda each: each.targets, partial(half, side)))
            for side in SIDES
        ]
        for candidate in candidates:
            own = [each[candidate] for each in halves if candidate in each]
            first, last = own[0].inspection, own[-1].inspection
            keeps_count = any(each.keeps_count for each in first.candidate.targets.values())
            yield (
                candidate,
                Inspection(
                    replace(candidate.but(keeps_count=keeps_count), case=last.candidate.case),
                    {**first.accounts, **last.accounts},
                    {**first.faults, **last.faults},
                    self._reach(candidate, own[0].traces | own[-1].traces),
                ),
            )

    def _inspect(self, candidate: Candidate, launcher: Launcher) -> _Attempt:
        """A failure may be the doing of the other side, of the trace, or of too many calls."""
        first = last = self._attempt(candidate, launcher, is_plain=False)
        common, failures = first.common, first.inspection.failures
        if not all(fault.timed_out for fault in failures.values()):
            last = self._attempt(candidate, launcher, is_plain=True)
        if candidate.entry.is_test and last.inspection.failures:
            last, is_exclusive = self._retry_test(last, launcher)
            common = common or "something that only one can have" * is_exclusive
        found = last.inspection.candidate
        if common and candidate.entry.is_test:
            label = candidate.case.label
            self._launchers.note(
                f"The sides of {label} run one after the other, since both use {common}."
            )
            found = found.but(sides_meet=True, starts_at_once=False, setups="each")
        if notes := last.notes or first.notes:
            found = replace(found, case=found.case.model_copy(update=vars(notes)))
        inspection = replace(last.inspection, candidate=found, reach=first.inspection.reach)
        return _Attempt(inspection, first.traces)

    def _retry_test(self, failed: _Attempt, launcher: Launcher) -> tuple[_Attempt, bool]:
        """Each side that failed, by itself. Gives whether that was enough for one."""
        inspection, notes, is_exclusive = failed.inspection, failed.notes, False
        candidate, accounts, faults = (
            inspection.candidate,
            {**inspection.accounts},
            {**inspection.faults},
        )
        for side, fault in inspection.failures.items():
            alone = failed
            if len(candidate.targets) > 1:
                alone = self._attempt(inspection.candidate.of(side), launcher, is_plain=True)
                is_exclusive |= not alone.inspection.faults
            # Where base bears more calls, it is head's fault that it does not.
            may_count = "base" in inspection.failures or "base" not in candidate.targets
            if alone.inspection.faults and may_count and not fault.timed_out:
                counted = inspection.candidate.of(side).but(keeps_count=True)
                alone = self._attempt(counted, launcher, is_plain=True)
                if not alone.inspection.faults and side == min(candidate.targets):
                    label = candidate.case.label
                    self._launchers.note(
                        f"{label} is called only as often as it asks, since more calls fail it."
                    )
                    candidate = candidate.but(keeps_count=True)
            if not alone.inspection.faults:
                del faults[side]
                accounts |= alone.inspection.accounts
            notes = notes or alone.notes
        return _Attempt(Inspection(candidate, accounts, faults), notes=notes), is_exclusive

    def _attempt(self, candidate: Candidate, launcher: Launcher, is_plain: bool) -> _Attempt:
        """If `is_plain`, the sides take turns, with no trace and nothing that is only tried."""
        name, attempt = uuid.uuid4().hex, _Attempt(Inspection(candidate))
        is_traced = _site(candidate) in self._differences and not is_plain
        inspected: Mapping[SideName, Inspected] = {}
        reach, pair = UNTRACED, None
        shared = candidate.entry.shares_process and candidate.entry.is_inspectable and not is_plain
        shared &= not any(each.sides_meet for each in candidate.targets.values())
        opened = launcher.start(
            candidate.targets, random.Random(), watched=True, untraced=is_plain, shared=shared
        )
        started = time.monotonic()
        with opened as processes, suppress(PairFailed):
            opening = (time.monotonic() - started) / len(candidate.targets)
            ask = processes.ask_in_turn if is_plain else processes.ask_both
            timeout = processes.timeout * _TIMEOUTS
            if candidate.entry.is_inspectable:
                folders = {s: str(site.workspace.room / name) for s, site in launcher.sites.items()}
                calls_on = is_traced or candidate.entry.is_test
                inspected = ask(lambda side: requests.Inspect(folders[side], calls_on), timeout)
            elif candidate.entry.is_timed:
                processes.ask_in_turn(lambda _: requests.WarmUp(), timeout)
            else:
                processes.ask_in_turn(lambda _: requests.TakeValue(), timeout)
            if is_traced:
                attempt.traces = _end_traces(processes, launcher)
                reach = self._reach(candidate, attempt.traces)
            launcher.origins.note(processes, launcher.sites)
            remains = processes.ask_both(lambda _: requests.FindRemains())
            attempt.common = common_file(remains)
            processes.require_both()
            processes.has_accelerator = any(each.has_accelerator for each in remains.values())
            is_apart = is_plain or launcher.sides_meet or attempt.common
            if "head" in inspected and not is_apart:
                candidate = _with_start(candidate, inspected["head"], remains, opening)
                if all(each.is_contained for each in remains.values()):
                    packages, is_reached = launcher.origins.packages, bool(reach.reason)
                    setups = choose_setups(processes, inspected, packages, is_reached)
                    candidate = candidate.but(setups=setups)
            if len(inspected) == len(SIDES) and not (is_apart or reach.reason):
                pair = short_pair(candidate, processes, inspected)
        accounts = {s: _account(each, launcher, s, name) for s, each in inspected.items()}
        attempt.inspection = Inspection(candidate, accounts, {**processes.faults}, reach, pair)
        attempt.notes = processes.notes.get("head") if candidate.entry.is_test else None
        return attempt

    def _reach(self, candidate: Candidate, traces: Mapping[SideName, Sequence[Trace]]) -> Reach:
        differences = self._differences.get(_site(candidate))
        return reach_of(differences, traces) if differences else UNTRACED


def _with_start(
    candidate: Candidate, head: Inspected, remains: Mapping[SideName, Remains], opening: float
) -> Candidate:
    """A GPU library's first call writes files, but only its own compiled kernels."""
    if any(each.has_accelerator for each in remains.values()):
        return candidate.but(has_accelerator=True, starts_at_once=True)
    is_slow = opening + (head.setup_seconds or 0) + head.usage.slot.wall > _SLOW_START
    return candidate.but(starts_at_once=is_slow and all(r.is_contained for r in remains.values()))


def _site(candidate: Candidate) -> str:
    return next(iter(candidate.targets.values())).site


def _start_of_trace(differences: Differences, side: SideName) -> requests.StartTrace:
    libraries = {key: differences.library(side, key) for key in differences.own_libraries}
    functions = {
        str(differences.path(side, key).resolve()): library.functions
        for key, library in libraries.items()
        if library
    }
    own = list(differences.own)
    return requests.StartTrace(differences.roots(side), own, differences.has_python, functions)


def _end_traces(processes: ProcessPair, launcher: Launcher) -> dict[SideName, list[Trace]]:
    traces = {}
    for side, own in processes.ask_both(lambda _: requests.EndTrace()).items():
        every = [own, launcher.cache_traces[side]] if side in launcher.cache_traces else [own]
        with suppress(ValidationError):
            traces[side] = [Trace.model_validate(each) for each in every]
    return traces


def _account(inspected: Inspected, launcher: Launcher, side: SideName, name: str) -> Account:
    workspace = launcher.sites[side].workspace
    with suppress(FileNotFoundError):
        (workspace.room / name).rename(workspace.folder / name)
    try:
        folder = {"folder": workspace.folder / name} if inspected.account.get("outputs") else {}
        return Account.model_validate(inspected.account | folder)
    except ValidationError as error:
        return Account(error=f"asvbot_inspect: {first_problem(error)}")
