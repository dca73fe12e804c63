"""Has workers list a suite, one module at a time, so that a broken module costs only itself."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from asvbot.measure.process.connection import Fault, Worker
from asvbot.measure.process.deadline import in_threads
from asvbot.measure.process.launcher import IMPORT_TIMEOUT, Launcher
from asvbot.measure.process.worker.messages import Entry, ModuleListing, Remains
from asvbot.measure.process.worker.requests import FindRemains, ListModule, WatchRemains
from asvbot.model import SideName


@dataclass(frozen=True)
class Listing:
    """What one suite holds when imported against one build."""

    entries: dict[str, Entry] = field(default_factory=dict)
    # From the name of a module or benchmark to a traceback. The suite's package has the empty name.
    errors: dict[str, str] = field(default_factory=dict)
    lookalikes: dict[str, str] = field(default_factory=dict)
    uncollected: dict[str, str] = field(default_factory=dict)
    # Of the imports.
    remains: Remains = field(default_factory=lambda: Remains({}, False))

    def error_of(self, name: str) -> str | None:
        """Why the benchmark `name` could not be listed, if it could not."""
        return next((e for place, e in self.errors.items() if is_within(name, place)), None)

    def why_uncollected(self, name: str) -> str | None:
        return next((r for place, r in self.uncollected.items() if is_within(name, place)), None)


def is_within(name: str, place: str) -> bool:
    """A place is a module, a class, a benchmark, or a folder of tests."""
    return not place or f"{name}.".startswith((f"{place}.", f"{place}/"))


def discover(launcher: Launcher) -> Mapping[SideName, Listing]:
    def list_side(side: SideName) -> tuple[SideName, Listing]:
        return side, _list(_Lister(launcher, side))

    return dict(in_threads(list_side, launcher.sites, 2, launcher.deadline))


class _Lister:
    def __init__(self, launcher: Launcher, side: SideName) -> None:
        self._launcher, self._side = launcher, side
        self._worker: Worker | None = None

    def list(self, module: str) -> ModuleListing:
        """A failure counts once a new process has repeated it."""
        try:
            return self._list(module)
        except Fault as fault:
            if fault.timed_out:
                raise
            return self._list(module, in_new_process=True)

    def files_written(self) -> dict[str, str]:
        with suppress(Fault):
            if self._worker and not self._worker.is_lost:
                return self._worker.ask(FindRemains(), IMPORT_TIMEOUT).files
        return {}

    def end(self) -> None:
        if self._worker:
            self._worker.end()

    def _list(self, module: str, in_new_process: bool = False) -> ModuleListing:
        if in_new_process or not self._worker or self._worker.is_lost:
            self.end()
            self._worker = self._launcher.bare_process(self._side)
            self._worker.ask(WatchRemains(), IMPORT_TIMEOUT)
        return self._worker.ask(ListModule(module), IMPORT_TIMEOUT)


def _list(lister: _Lister) -> Listing:
    listing, pending = Listing(), [""]
    try:
        for module in pending:
            try:
                found = lister.list(module)
            except Fault as fault:
                listing.errors[module] = fault.detail
                continue
            pending += found.submodules
            listing.errors.update(found.errors)
            listing.lookalikes.update(found.lookalikes)
            listing.uncollected.update(found.uncollected)
            for entry in found.entries:
                # `benchmark_name` can give two modules' benchmarks one name.
                if listing.entries.setdefault(entry.name, entry) is not entry:
                    place = ".".join(filter(None, entry.location))
                    listing.lookalikes[place] = f"Another benchmark is named {entry.name} too."
        listing.remains.files.update(lister.files_written())
    finally:
        lister.end()
    return listing
