"""What a worker needs to open a case, with each `setup_cache` made once for each side."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asvbot.measure.environments import Build
from asvbot.measure.process import Fault, Worker
from asvbot.measure.suite import Entry, Target
from asvbot.model import Side


@dataclass(frozen=True)
class Opening:
    location: tuple[str, str | None, str]
    index: int
    timeout: float
    # The folder of the case's `setup_cache`, which is its working directory as in asv.
    cache: Path | None

    def request(self, worker: Worker, seed: int) -> dict[str, Any]:
        """Readies the worker for the case, and gives the arguments that open it."""
        worker.timeout = self.timeout
        worker.forget_output()
        folder = str(self.cache or tempfile.mkdtemp(dir=worker.folder))
        return {"location": self.location, "index": self.index, "folder": folder, "seed": seed}


class Openings:
    def __init__(
        self, builds: Mapping[Side, Build], suite: Path, scratch: Path, default_timeout: float
    ) -> None:
        self.builds, self.suite, self.scratch = builds, suite, scratch
        self.deadline = math.inf
        # The sides that run from a checkout, and have not yet been seen to import from it.
        self.unproven = {side for side, build in builds.items() if build.source}
        self._default_timeout = default_timeout
        self._caches: dict[tuple[Side, str], Path | Fault] = {}

    def for_builds(self, builds: Mapping[Side, Build]) -> "Openings":
        return Openings(builds, self.suite, self.scratch, self._default_timeout)

    def of(self, target: Target, side: Side) -> Opening:
        """Raises the `Fault` of a `setup_cache` that failed."""
        entry = target.entry
        timeout = entry.timeout or self._default_timeout
        cache = None
        if entry.cache_key:
            if (side, entry.cache_key) not in self._caches:
                self._caches[side, entry.cache_key] = self._make_cache(side, entry, timeout)
            cache = self._caches[side, entry.cache_key]
        if isinstance(cache, Fault):
            raise cache
        return Opening(entry.location, target.index, timeout, cache)

    @contextmanager
    def lone_worker(
        self, side: Side, timeout: float, suite: Path | None = None
    ) -> Iterator[Worker]:
        worker = Worker(self.builds[side], suite or self.suite, self.scratch, hash_seed=0)
        worker.timeout, worker.deadline = timeout, self.deadline
        try:
            yield worker
        finally:
            worker.end()

    def note_source(self, side: Side, worker: Worker) -> None:
        if side in self.unproven and not worker.lost:
            with suppress(Fault):
                if worker.ask("imports_from", folder=str(self.builds[side].source)):
                    self.unproven.discard(side)

    def _make_cache(self, side: Side, entry: Entry, timeout: float) -> Path | Fault:
        folder = tempfile.mkdtemp(dir=self.builds[side].room(self.scratch))
        with self.lone_worker(side, entry.cache_timeout or timeout) as worker:
            try:
                worker.ask("make_cache", location=entry.location, folder=folder)
                self.note_source(side, worker)
            except Fault as fault:
                return Fault(f"setup_cache ({entry.cache_key}) failed: {fault.detail}")
        return Path(folder)
