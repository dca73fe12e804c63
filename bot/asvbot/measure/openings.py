"""What a worker needs to open a case, with each `setup_cache` made once for each side."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from asvbot.errors import AsvbotError
from asvbot.measure.build.environments import Build
from asvbot.measure.build.project import Project
from asvbot.measure.process import BudgetSpent, Fault, Worker
from asvbot.measure.suite import Entry, Target
from asvbot.measure.worker import kernel_logs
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
        folder = self.cache and str(self.cache)
        return {"location": self.location, "index": self.index, "folder": folder, "seed": seed}


class Openings:
    def __init__(self, builds: Mapping[Side, Build], suite: Path, project: Project) -> None:
        self.builds, self.suite, self.scratch = builds, suite, project.scratch
        self.deadline = math.inf
        self._project = project
        # The sides that run from a checkout, and have not yet been seen to import from it.
        self._unproven = {side for side, build in builds.items() if build.source}
        self._origins: dict[Side, dict[str, str]] = {side: {} for side in builds}
        self._caches: dict[tuple[Side, str], Path | Fault] = {}

    def for_builds(self, builds: Mapping[Side, Build]) -> "Openings":
        return Openings(builds, self.suite, self._project)

    def logging(self) -> dict[Side, Build]:
        """The builds, with the libraries' logs on."""
        return {
            side: replace(build, environ={**build.environ, **kernel_logs.VARIABLES})
            for side, build in self.builds.items()
        }

    def of(self, target: Target, side: Side) -> Opening:
        """Raises the `Fault` of a `setup_cache` that failed."""
        entry = target.entry
        timeout = entry.timeout or self._project.config.default_benchmark_timeout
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
        worker = Worker(self.builds[side], suite or self.suite, self.scratch, seed=0)
        worker.timeout, worker.deadline = timeout, self.deadline
        try:
            yield worker
        finally:
            worker.end()

    def note_origins(self, side: Side, worker: Worker) -> None:
        """Before a worker ends."""
        source, packages = self.builds[side].source, self._project.packages
        with suppress(Fault, BudgetSpent):
            if not worker.lost:
                worker.timeout = 10
                found, own = worker.ask("origins", packages=packages, folder=source and str(source))
                self._origins[side] |= found
                self._unproven -= {side} if own else set()

    def require_own_builds(self) -> None:
        """Two sides that time the same code would always agree."""
        for side in sorted(self._unproven):
            raise AsvbotError(
                "asv cannot install commits into an `existing` environment, and no benchmark "
                f"imported anything from {side}'s checkout: both sides would time the same code. "
                "Use another environment_type, or point repo_subdir at the package's parent folder."
            )
        for name, file in sorted(self._origins["base"].items() & self._origins["head"].items()):
            raise AsvbotError(
                f"Both sides import {name} from {file}, so they would time the same code. "
                "Take that folder off sys.path, and check the config's install_command."
            )

    def _make_cache(self, side: Side, entry: Entry, timeout: float) -> Path | Fault:
        folder = tempfile.mkdtemp(dir=self.builds[side].room(self.scratch))
        with self.lone_worker(side, entry.cache_timeout or timeout) as worker:
            try:
                worker.ask("make_cache", location=entry.location, folder=folder)
                self.note_origins(side, worker)
            except Fault as fault:
                return Fault(f"setup_cache ({entry.cache_key}) failed: {fault.detail}")
        return Path(folder)
