"""The pipeline from two refs to a report. It never sees a token."""

import hashlib
import random
import shlex
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from asvbot.config.asv_config import find_config, load_config
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.history.asv_results import save_results
from asvbot.measure.cache import cache_dir
from asvbot.measure.child_env import child_environment
from asvbot.measure.environments import build_both
from asvbot.measure.lanes import lanes
from asvbot.measure.machine import this_machine
from asvbot.measure.progress import Progress
from asvbot.measure.project import Project, open_project
from asvbot.measure.schedule import run_rounds
from asvbot.measure.selection import select
from asvbot.measure.trial import Trial
from asvbot.measure.workshop import Workshop
from asvbot.model import Report, Verdict
from asvbot.report.templating import OVERRIDES_FOLDER


class Observer(Protocol):
    def stage(self, description: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...


@dataclass(frozen=True)
class Comparison:
    report: Report
    project: Project

    def template_override(self, name: str) -> str | None:
        text = self.project.repository.read(self.project.base_tip, f"{OVERRIDES_FOLDER}/{name}")
        return text and text.removeprefix("\ufeff")

    def save_for_asv(self, results_dir: Path | None) -> str:
        """Saves asv's result files, by default outside the working tree. Says how to read them."""
        project = self.project
        name = hashlib.sha256(bytes(project.config.path)).hexdigest()[:16]
        home = cache_dir() / "results" / name
        config = save_results(self.report, project.config, project.repository, home, results_dir)
        commits = (commit[:12] for commit in project.commits.values())
        return f"In asv: {shlex.join(['asv', 'compare', '--config', str(config), *commits])}"


def compare(base: str | None, head: str, options: Options, observer: Observer) -> Comparison:
    started = time.monotonic()
    config = load_config(options.config or find_config(Path.cwd()))
    machine, rng = this_machine(), random.Random()
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="asvbot-"))
        project = open_project(config, base, head, Path(scratch).resolve())
        settings = _settings(project, options, observer)
        criteria = Criteria(settings, config, options.threshold)
        suite = project.suite()

        observer.stage(f"Building {project.base.commit[:8]} and {project.head.commit[:8]}")
        environ = {**child_environment(settings.pass_env), "ASVBOT_SIZE": options.size.value}
        builds = stack.enter_context(build_both(project, environ))
        workshops = {b.environment.name: Workshop(project, b, suite, rng) for b in builds}

        observer.stage("Listing the suite")
        suites = {}
        for name, workshop in workshops.items():
            stack.callback(workshop.end_pair)
            suites[name] = workshop.discover()
        candidates = select(suites, options, criteria, machine.name)

        trials = [Trial(candidate) for candidate in candidates if candidate.targets]
        budget = options.budget or settings.budget
        among = lanes(settings.lanes)
        venues = {name: workshop.in_lanes(among) for name, workshop in workshops.items()}
        measured, families = run_rounds(trials, venues, budget, rng, observer.progress)
        for name in {case.environment for case in measured if case.verdict is Verdict.UNCHANGED}:
            workshops[name].require_own_sources()

    cases = measured + [candidate.case for candidate in candidates if not candidate.targets]
    names = {case.name for case in cases}
    benchmarks = {e.benchmark.name: e.benchmark for s in suites.values() for e in s.head.benchmarks}
    repeat = ["asvbot", "compare", project.base.commit[:12], project.head.commit[:12]]
    report = Report(
        base=project.base,
        head=project.head,
        machines=(machine,),
        environments=tuple(build.environment for build in builds),
        benchmarks=tuple(benchmarks.values()),
        edited=tuple(sorted(names & set().union(*(s.edited() for s in suites.values())))),
        selection=shlex.join(options.filter_flags()),
        command=shlex.join([*repeat, *options.flags()]),
        seconds=round(time.monotonic() - started, 1),
        families=tuple(families),
        cases=tuple(sorted(cases, key=lambda case: (case.environment, case.name))),
    )
    return Comparison(report, project)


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
