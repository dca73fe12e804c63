"""Two commits, built and ready to be measured."""

import math
import random
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.config.asv_config import find_config, load_config
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.errors import AsvbotError
from asvbot.measure.child_env import child_environment
from asvbot.measure.environments import BuildPair, build_both
from asvbot.measure.inspection import inspect_all
from asvbot.measure.lanes import lanes
from asvbot.measure.machine import this_machine
from asvbot.measure.openings import Openings
from asvbot.measure.process import BudgetSpent
from asvbot.measure.progress import Observer
from asvbot.measure.project import Project, open_project
from asvbot.measure.schedule import groups, run_rounds
from asvbot.measure.selection import select
from asvbot.measure.suite import Candidate, Suites
from asvbot.measure.trial import Trial
from asvbot.measure.workshop import Workshop
from asvbot.model import SIDES, Case, Family, Machine


@dataclass(frozen=True)
class Lab:
    project: Project
    settings: Settings
    machine: Machine
    observer: Observer
    builds: Sequence[BuildPair]
    # By the name of the environment.
    workshops: Mapping[str, Workshop]
    suites: Mapping[str, Suites]
    candidates: Sequence[Candidate]
    witnesses: Sequence[Candidate]
    deadline: float
    rng: random.Random

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def trials(self) -> list[Trial]:
        return [Trial(candidate) for candidate in self.candidates if candidate.targets]

    def inspect(self, trials: Sequence[Trial]) -> list[Trial]:
        """Returns the references that a filter left out, which it inspects too."""
        self.observer.stage("Recording kernels and outputs")
        witnesses = [Trial(candidate) for candidate in self.witnesses if candidate.targets]
        self._inspect(trials)
        self._require_backends(trials)
        if any(account.outputs for trial in trials for account in trial.accounts.values()):
            self._inspect(witnesses)
        return witnesses

    def _inspect(self, trials: Sequence[Trial]) -> None:
        timed = [trial for trial in trials if trial.candidate.targets["head"].entry.inspectable]
        with suppress(BudgetSpent):
            for group in groups(timed):
                openings = self.workshops[group[0].candidate.case.environment].openings
                openings.deadline = self.deadline
                inspect_all(group, openings, self.rng)

    def _require_backends(self, trials: Sequence[Trial]) -> None:
        for backend in self.settings.require_backends:
            own = [trial for trial in trials if trial.candidate.case.backend == backend]
            own = [trial for trial in own if trial.accounts or trial.faults]
            if own and all(trial.cannot_run and not trial.accounts for trial in own):
                reason = own[0].faults[0]["base"].detail
                raise AsvbotError(f"The settings require the backend {backend!r}. {reason}")

    def run(self, trials: Sequence[Trial]) -> tuple[list[Case], list[Family]]:
        among = lanes(self.settings.lanes)
        venues = {name: workshop.in_lanes(among) for name, workshop in self.workshops.items()}
        return run_rounds(trials, venues, self.seconds_left, self.rng, self.observer.progress)

    def head_against_itself(self) -> "Lab":
        workshops = {}
        for name, workshop in self.workshops.items():
            head = dict.fromkeys(SIDES, workshop.openings.builds["head"])
            workshops[name] = Workshop(workshop.openings.for_builds(head), self.rng)
        return replace(self, workshops=workshops)


@contextmanager
def open_lab(base: str | None, head: str, options: Options, observer: Observer) -> Iterator[Lab]:
    config = load_config(options.config or find_config(Path.cwd()))
    machine, rng = this_machine(), random.Random()
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="asvbot-"))
        project = open_project(config, base, head, Path(scratch).resolve())
        settings = _settings(project, options, observer)
        suite = project.suite()

        observer.stage(f"Building {project.base.commit[:8]} and {project.head.commit[:8]}")
        environ = {**child_environment(settings.pass_env), "ASVBOT_SIZE": options.size.value}
        builds = stack.enter_context(build_both(project, environ))

        observer.stage("Listing the suite")
        workshops, suites = {}, {}
        for pair in builds:
            name, timeout = pair.environment.name, config.default_benchmark_timeout
            workshops[name] = Workshop(Openings(pair.builds, suite, project.scratch, timeout), rng)
            stack.callback(workshops[name].end_pair)
            suites[name] = workshops[name].discover(project)
        criteria = Criteria(settings, config, options.threshold)
        candidates, witnesses = select(suites, options, criteria, machine.name)
        deadline = time.monotonic() + (options.budget or settings.budget or math.inf)
        yield Lab(
            project,
            settings,
            machine,
            observer,
            builds,
            workshops,
            suites,
            candidates,
            witnesses,
            deadline,
            rng,
        )


def _settings(project: Project, options: Options, observer: Observer) -> Settings:
    repository = project.repository
    if project.head.ref == "HEAD" and repository.has_uncommitted_changes():
        observer.warn("Uncommitted changes are not measured.")
    if options.settings:
        return parse_settings(options.settings.read_text("utf-8", "replace"), str(options.settings))
    text = repository.read(project.base_tip, SETTINGS_PATH)
    on_disk = repository.path / SETTINGS_PATH
    if on_disk.is_file() and on_disk.read_text("utf-8", "replace") != text:
        observer.warn(
            f"Settings come from {project.base.ref}, not from the working tree. "
            f"To try yours, pass --settings {SETTINGS_PATH}."
        )
    return parse_settings(text or "", f"{SETTINGS_PATH} on {project.base.ref}")
