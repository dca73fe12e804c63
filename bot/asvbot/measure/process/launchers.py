"""Opens launchers, and sorts cases into the groups that one can serve."""

import itertools
import random
import uuid
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site, start_interpreter
from asvbot.measure.process.launcher import IMPORT_TIMEOUT, Launcher
from asvbot.measure.process.origins import Origins
from asvbot.measure.process.pair import ProcessPair
from asvbot.measure.process.target import Target, Targets
from asvbot.measure.process.worker.requests import StartTrace, WatchVariables
from asvbot.model import SideName

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each has a process on each side, which holds its data, for as long as the launcher lasts.
_MOST_MODULES = 16


@dataclass(frozen=True)
class Launchers:
    # By `Target.site`.
    sites: Mapping[str, Mapping[SideName, Site]]
    origins: Mapping[str, Origins]
    launch_method: str | None
    note: Callable[[str], None]
    attributes: Mapping[str, object] = field(default_factory=dict)
    # Gathers the variables that the suite or the project has looked for in vain.
    unset: set[str] = field(default_factory=set)
    variables: Mapping[str, str] = field(default_factory=dict)
    # By `Target.site`, where processes are to be traced.
    tracing: Mapping[str, Mapping[SideName, StartTrace]] = field(default_factory=dict)

    def of(self, side: SideName) -> "Launchers":
        return replace(self, sites={name: {side: both[side]} for name, both in self.sites.items()})

    def at_other_paths(self, swaps_suites: bool, renames_installs: bool) -> "Launchers":
        """The text of a path can move a time, as by its hash, and would do so in every round."""

        def moved(own: Site, other: Site) -> Site:
            workspace = other.workspace if swaps_suites else own.workspace
            return replace(
                own, workspace=workspace, link_name=uuid.uuid4().hex[:8] * renames_installs
            )

        sites: dict[str, dict[SideName, Site]] = {
            name: {
                "base": moved(each["base"], each["head"]),
                "head": moved(each["head"], each["base"]),
            }
            for name, each in self.sites.items()
        }
        return replace(self, sites=sites)

    @contextmanager
    def open(self, name: str, deadline: Deadline) -> Iterator[Launcher]:
        """With new interpreters, and new copies of the suite."""
        sites, deadline = self.sites[name], deadline.share()
        interpreters = ProcessPair(IMPORT_TIMEOUT)
        origins = self.origins[name]
        launcher = Launcher(sites, interpreters, self.launch_method, origins, deadline, self.note)
        seed = random.randrange(1_000_000_000, 2_000_000_000)
        notes = {side: site.workspace.room / "unset" for side, site in sites.items()}
        try:
            for side in random.sample(list(sites), len(sites)):
                sites[side].workspace.clear_room()
                worker = start_interpreter(sites[side], seed, self.variables, deadline)
                interpreters.workers[side] = worker
            for side in interpreters.workers:  # While they start.
                sites[side].workspace.renew_tree(sites[side].own_files)
            interpreters.ask_both(lambda side: sites[side].suite(self.attributes))
            interpreters.ask_both(lambda side: WatchVariables(str(notes[side]), origins.packages))
            if name in self.tracing:
                interpreters.ask_both(self.tracing[name].__getitem__)
            yield launcher
        finally:
            launcher.end()
            self.unset.update(path.name for folder in notes.values() for path in folder.glob("*"))

    def prepared(
        self, items: Sequence[Item], targets_of: Callable[[Item], Targets], deadline: Deadline
    ) -> Generator[tuple[Launcher, list[Item]], None, None]:
        """The items in groups, in about their order, each with a launcher that is ready for it."""

        def imports(item: Item) -> Hashable:
            targets = targets_of(item)
            preloads = {(t.entry.preload, t.backend) for t in targets.values() if t.entry.preload}
            return _any(targets).site, frozenset(preloads)

        def caches(item: Item) -> Hashable:
            return frozenset(
                (s, t.setup_cache) for s, t in targets_of(item).items() if t.setup_cache
            )

        for alike in _grouped(items, imports):
            modules = _grouped(alike, lambda item: _any(targets_of(item)).module)
            for start in range(0, len(modules), _MOST_MODULES):
                batch = set(map(id, itertools.chain(*modules[start : start + _MOST_MODULES])))
                with self.open(_any(targets_of(alike[0])).site, deadline) as launcher:
                    # One `setup_cache` at a time, as in asv: two may write the same file.
                    for group in _grouped((item for item in alike if id(item) in batch), caches):
                        launcher.prepare([targets_of(item) for item in group])
                        yield launcher, group

    def on_one_side(
        self,
        side: SideName,
        items: Sequence[Item],
        targets_of: Callable[[Item], Targets],
        work: Callable[[Item, Launcher], Result],
        deadline: Deadline,
    ) -> Iterator[tuple[Item, Result]]:
        """For the items that it has, with no process of the other side alive."""
        own = [item for item in items if side in targets_of(item)]
        groups = self.of(side).prepared(own, lambda item: {side: targets_of(item)[side]}, deadline)
        with closing(groups):
            yield from (
                (item, work(item, launcher)) for launcher, group in groups for item in group
            )


def _any(targets: Targets) -> Target:
    return targets.get("head") or targets["base"]


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
