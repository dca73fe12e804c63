"""Gives each case a pair of processes of its own, without repeating imports for each.

    interpreter -> the suite's package -> one module -> one case

Each is a fork of the last. Where the imports have left something that a fork would lose or share,
on either side, the chain ends early and each case imports the rest by itself.
"""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asvbot.measure.process.connection import Fault, Worker
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.origins import Origins
from asvbot.measure.process.pair import ProcessPair, common_file
from asvbot.measure.process.target import Target, Targets
from asvbot.measure.process.worker.requests import (
    EndTrace,
    FindRemains,
    Finish,
    Load,
    MakeCache,
    Open,
    WatchRemains,
    WhyNotFork,
)
from asvbot.model import SideName

IMPORT_TIMEOUT = 600

# What each side imports at each step so far.
_Chain = tuple[tuple[tuple[SideName, Load], ...], ...]
# A pair that may serve further cases, with those that it has served.
_Shared = tuple[ProcessPair, set[Hashable]]


class Launcher:
    """All that it starts share one draw of luck, which is why it serves only one round."""

    def __init__(
        self,
        sites: Mapping[SideName, Site],
        interpreters: ProcessPair,
        launch_method: str | None,
        origins: Origins,
        deadline: Deadline,
        note: Callable[[str], None],
    ) -> None:
        self.sites, self.origins, self.deadline = sites, origins, deadline
        self._interpreters, self._launch_method, self._note = interpreters, launch_method, note
        self._parents: dict[_Chain, ProcessPair | None] = {}
        self._loading = threading.Lock()
        self._caches: dict[SideName, Path | Fault] = {}
        # Of the latest `setup_cache`, where it was traced.
        self.cache_traces: dict[SideName, dict[str, Any] | None] = {}
        self._idle: dict[Hashable, list[_Shared]] = defaultdict(list)
        # Whether the latest `setup_cache` left something that both sides would use.
        self.sides_meet = False
        # What each step has cost, and how many cases share that. The empty one is `setup_cache`.
        self._seconds: dict[_Chain, float] = {}
        self._users: Counter[_Chain] = Counter()

    def prepare(self, cases: Sequence[Targets]) -> None:
        """Imports for cases that have one `setup_cache` or none, and runs it."""
        for targets in cases:
            self._parents_of(targets)
            self._users.update(self._chains(targets))
        self.end_shared()
        started, self._caches, self.sides_meet = time.monotonic(), {}, False
        self.cache_traces = {}
        if makers := {side: t for side, t in cases[0].items() if t.setup_cache}:
            self._make_caches(makers)
            for side in [side for side in makers if isinstance(self._caches[side], Fault)]:
                self._make_caches({side: makers[side]})  # The other side may have been in its way.
        self._seconds[()], self._users[()] = time.monotonic() - started, len(cases)

    def share_of_preparation(self, targets: Targets) -> float:
        """In seconds."""
        chains = [(), *self._chains(targets)]
        return sum(self._seconds.get(chain, 0) / self._users[chain] for chain in chains)

    def seconds_to_prepare(self, targets: Targets) -> float:
        return sum(self._seconds.get(chain, 0) for chain in [(), *self._chains(targets)])

    @contextmanager
    def start(
        self,
        targets: Targets,
        rng: random.Random,
        watched: bool = False,
        untraced: bool = False,
        shared: bool = False,
    ) -> Iterator[ProcessPair]:
        """With the case open, but not yet set up. A test can still fail as this ends.

        With `shared`, the processes may have run other cases of its module; or of any module, if
        they hold a GPU.
        """
        order = {side: targets[side] for side in rng.sample(list(targets), len(targets))}
        case = tuple((each.entry.name, each.choices) for each in targets.values())
        known = self._take_idle(targets, case) if shared else None
        pair, served = known or (self._new_pair(targets, order), set())
        pair.has_accelerator |= any(each.has_accelerator for each in targets.values())
        pair.timeout, is_sound = max(each.timeout for each in targets.values()), False
        try:
            if untraced:
                pair.ask_both(lambda _: EndTrace())
            if not known or _serves_any_module(pair, targets):
                pair.ask_both(lambda side: self._load(targets[side]), IMPORT_TIMEOUT)
            if watched and not known:
                pair.ask_both(lambda _: WatchRemains(addresses_too=True))
            seed = rng.getrandbits(32)
            opens = {
                s: Open(t.entry.location, t.choices, seed, t.keeps_count) for s, t in order.items()
            }
            # A test's fixtures may want the same port or file on both sides.
            starts_at_once = all(each.starts_at_once for each in targets.values())
            (pair.ask_both if starts_at_once else pair.ask_in_turn)(opens.__getitem__)
            yield pair
            if alive := [side for side, worker in pair.workers.items() if not worker.is_lost]:
                pair.notes = pair.ask_in_turn(lambda _: Finish(), order=alive)
            is_sound = not (pair.faults or pair.is_lost)
        finally:
            # An untimed case of two sides is worth a trace of its own, unless that costs a context.
            is_traced = watched and len(targets) > 1 and not pair.has_accelerator
            if shared and is_sound and not is_traced:
                with self._loading:
                    key = _sharing_key(targets, _serves_any_module(pair, targets))
                    self._idle[key].append((pair, served | {case}))
            else:
                pair.end()

    def _take_idle(self, targets: Targets, case: Hashable) -> _Shared | None:
        with self._loading:
            for idle in (self._idle[_sharing_key(targets, each)] for each in (False, True)):
                for at, (_, served) in enumerate(idle):
                    if case not in served:
                        return idle.pop(at)
        return None

    def end_shared(self) -> None:
        for pair, _ in itertools.chain(*self._idle.values()):
            pair.end()
        self._idle.clear()

    def _new_pair(self, targets: Targets, order: Targets) -> ProcessPair:
        own = {s: self.sites[s].workspace.new_folder() for s in targets if s not in self._caches}
        pair = self._forks(self._parents_of(targets), order, self._caches | own)
        pair.folders = list(own.values())
        for worker in pair.workers.values():
            worker.pauses = True
        return pair

    def bare_process(self, side: SideName) -> Worker:
        """It has imported nothing of the suite."""
        if side in self._interpreters.faults:
            raise self._interpreters.faults[side]
        return self._interpreters.workers[side].fork(self.sites[side].workspace.new_folder())

    def end(self) -> None:
        self.end_shared()
        for parents in (*filter(None, reversed(self._parents.values())), self._interpreters):
            parents.end()

    def _load(self, target: Target) -> Load:
        return Load(None if self._launch_method == "forkserver" else target.module)

    def _chains(self, targets: Targets) -> list[_Chain]:
        # The peak of memory that imports reach does not pass to a fork.
        needs_own_peak = any(target.entry.type == "peakmemory" for target in targets.values())
        if needs_own_peak or self._launch_method == "spawn":
            return []
        package = None if self._launch_method == "forkserver" else ""
        first = tuple(
            (side, Load(package, t.entry.preload, t.backend if t.entry.preload else ""))
            for side, t in targets.items()
        )
        return [(first,), (first, tuple((side, self._load(t)) for side, t in targets.items()))]

    def _parents_of(self, targets: Targets) -> ProcessPair:
        parents = self._interpreters
        with self._loading:
            for chain in self._chains(targets):
                known = self._parents.get(chain)
                if chain not in self._parents or (known and known.is_lost):
                    started = time.monotonic()
                    known = self._parents[chain] = self._import(parents, targets, dict(chain[-1]))
                    self._seconds[chain] = time.monotonic() - started
                if known is None:
                    break
                parents = known
        return parents

    def _import(
        self, parents: ProcessPair, targets: Targets, loads: Mapping[SideName, Load]
    ) -> ProcessPair | None:
        folders = {side: self.sites[side].workspace.new_folder() for side in targets}
        pair = self._forks(parents, targets, folders)
        pair.ask_both(loads.__getitem__, IMPORT_TIMEOUT)
        reasons = pair.ask_both(lambda _: WhyNotFork(), IMPORT_TIMEOUT)
        # A side that skips stays in the pair, and its cases then skip with no process.
        reasons |= {s: "it does not import" for s, f in pair.faults.items() if not f.skipped}
        if not any(reasons.values()):
            return pair
        pair.end()
        side, reason = next(item for item in reasons.items() if item[1])
        name = loads[side].module or "the suite's package"
        self._note(f"Each case imports {name} by itself, since on {side} {reason}.")
        return None

    def _make_caches(self, makers: Targets) -> None:
        caches = {side: t.setup_cache for side, t in makers.items() if t.setup_cache}
        folders = {side: self.sites[side].workspace.new_folder() for side in makers}
        # Its benchmark may be in another module than this case.
        is_own = all(caches[side].location[0] == t.module for side, t in makers.items())
        is_whole = len(makers) == len(self.sites)
        parents = self._parents_of(makers) if is_own and is_whole else self._interpreters
        pair = self._forks(parents, makers, folders)
        try:
            timeout = max(cache.timeout for cache in caches.values())
            pair.ask_both(lambda side: self._load(makers[side]), IMPORT_TIMEOUT)
            pair.ask_both(lambda _: WatchRemains())
            pair.ask_both(lambda side: MakeCache(caches[side].location), timeout)
            self.cache_traces |= pair.ask_both(lambda _: EndTrace())
            remains = pair.ask_both(lambda _: FindRemains())
            self.origins.note(pair, self.sites)
        finally:
            pair.end(spare_their_children=True)  # It may have started a server for its cases.
        self._caches |= folders
        has_server = any(each.has_server for each in remains.values()) and len(self.sites) > 1
        if left := common_file(remains) or "a process" * has_server:
            self.sides_meet = True
            self._note(f"The sides run one after the other, since setup_cache leaves {left}.")
        for side, fault in pair.faults.items():
            detail = f"setup_cache ({caches[side].key}) failed: {fault.detail}"
            self._caches[side] = Fault(detail, timed_out=fault.timed_out)

    @staticmethod
    def _forks(
        parents: ProcessPair, targets: Targets, folders: Mapping[SideName, Path | Fault]
    ) -> ProcessPair:
        pair = ProcessPair(max(target.timeout for target in targets.values()))
        for side in targets:
            folder = parents.faults.get(side) or folders[side]
            if isinstance(folder, Fault):
                pair.faults[side] = folder
                continue
            try:
                pair.workers[side] = parents.workers[side].fork(folder)
            except Fault as fault:
                pair.faults[side] = fault
        return pair


def _serves_any_module(pair: ProcessPair, targets: Targets) -> bool:
    return pair.has_accelerator and not any(each.entry.is_test for each in targets.values())


def _sharing_key(targets: Targets, for_any_module: bool) -> Hashable:
    return tuple(
        (side, each.entry.preload and each.backend, None if for_any_module else each.module)
        for side, each in targets.items()
    )
