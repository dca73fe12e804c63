"""What stays the same over a run's comparisons: the repository, the settings and the suite."""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.config.asv_config import find_config, load_config
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.measure.build.child_env import child_environment
from asvbot.measure.build.environments import build_both
from asvbot.measure.build.machine import this_machine
from asvbot.measure.build.project import Project, open_project
from asvbot.measure.build.sandbox import require_sandbox
from asvbot.measure.lab import Lab
from asvbot.measure.openings import Openings
from asvbot.measure.progress import Observer
from asvbot.measure.selection import select
from asvbot.measure.workshop import Workshop
from asvbot.model import Machine, Revision


@dataclass
class Session:
    project: Project
    options: Options
    settings: Settings
    machine: Machine
    observer: Observer
    suite: Path
    # Set once the first lab is ready: its builds do not count against the budget.
    deadline: float | None = None

    @property
    def has_time(self) -> bool:
        return self.deadline is None or time.monotonic() < self.deadline

    def identity(self) -> object:
        """Equal for two runs whose samples may be pooled."""
        # Head's commit says what its own suite holds.
        on_disk = (
            self.suite.rglob("*.py") if self.project.scratch / "suite" in self.suite.parents else ()
        )
        suite = [file.read_bytes() for file in sorted(on_disk)]
        variables = sorted(child_environment(self.settings.pass_env).items())
        rules = self.options, self.settings, self.project.config.build_recipe
        return self.project.commits, rules, self.machine, variables, suite

    @contextmanager
    def lab(self) -> Iterator[Lab]:
        with self._lab(self.project, self.options) as lab:
            yield lab

    @contextmanager
    def lab_between(self, base: str, head: str, options: Options) -> Iterator[Lab]:
        """Two other commits, with the same suite."""
        commits, own = {"base": base, "head": head}, self.project.commits
        wheels = {side: file for side, file in options.wheels.items() if own[side] == commits[side]}
        with tempfile.TemporaryDirectory(dir=self.project.scratch) as scratch:
            project = replace(self.project, base=Revision(commit=base), head=Revision(commit=head))
            project = replace(project, scratch=Path(scratch), is_side_run=True)
            with self._lab(project, replace(options, wheels=wheels)) as lab:
                yield lab

    @contextmanager
    def _lab(self, project: Project, options: Options) -> Iterator[Lab]:
        observer, settings, rng = self.observer, self.settings, random.Random()
        with ExitStack() as stack:
            observer.stage(f"Building {project.base.commit[:8]} and {project.head.commit[:8]}")
            environ = {**child_environment(settings.pass_env), "ASVBOT_SIZE": options.size.value}
            builds = stack.enter_context(build_both(project, environ, options, observer.stage))

            observer.stage("Listing the suite")
            workshops, suites = {}, {}
            for pair in builds:
                openings = Openings(pair.builds, self.suite, project)
                workshop = workshops[pair.environment.name] = Workshop(openings, rng)
                stack.callback(workshop.end_pair)
                suites[pair.environment.name] = workshop.discover(project)
            criteria = Criteria(settings, project.config, options.threshold)
            chosen = select(suites, options, criteria, self.machine.name)
            if self.deadline is None:
                self.deadline = time.monotonic() + (options.budget or settings.budget or math.inf)
            yield Lab(settings, observer, builds, workshops, suites, *chosen, self.deadline, rng)


@contextmanager
def open_session(
    base: str | None, head: str, options: Options, observer: Observer
) -> Iterator[Session]:
    if options.sandbox:
        require_sandbox()
    config = load_config(options.config or find_config(Path.cwd()))
    with tempfile.TemporaryDirectory(prefix="asvbot-") as scratch:
        project = open_project(config, base, head, Path(scratch).resolve(), options)
        if head == "HEAD" and not options.uncommitted and project.has_uncommitted_changes():
            observer.warn("Uncommitted changes are not measured. To measure them: --uncommitted")
        settings = settings_for(project, options, observer)
        yield Session(project, options, settings, this_machine(), observer, project.suite())


def settings_for(project: Project, options: Options, observer: Observer) -> Settings:
    if options.settings:
        return parse_settings(options.settings.read_text("utf-8", "replace"), str(options.settings))
    text = project.repository.read(project.base_tip, SETTINGS_PATH)
    on_disk, source = project.root / SETTINGS_PATH, options.rules_from or project.base.ref
    if on_disk.is_file() and on_disk.read_text("utf-8", "replace") != text:
        observer.warn(
            f"Settings come from {source}, not from the working tree. "
            f"To try yours, pass --settings {SETTINGS_PATH}."
        )
    return parse_settings(text or "", f"{SETTINGS_PATH} on {source}")
