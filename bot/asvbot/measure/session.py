"""What stays the same over a command's runs: the repository, the settings, the suite, the time."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from asvbot.config.asv_config import AsvConfig
from asvbot.config.attributes import UNUSED, parse_attributes
from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.config.toml import read_toml
from asvbot.errors import UsageError
from asvbot.host import disk
from asvbot.host.cache import cache_dir
from asvbot.host.child_env import withheld_from
from asvbot.host.machine import this_machine
from asvbot.host.sandbox import require_sandbox
from asvbot.host.scratch import scratch_folder
from asvbot.install.side import Sides, sides_of
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.sampling.cores import require_cores
from asvbot.measure.schedule.progress import Observer
from asvbot.model import SIDES, Machine, SideName
from asvbot.project.commits import Project, open_project
from asvbot.project.locating import committed_settings, locate
from asvbot.project.workspace import Workspace, lay_out


@dataclass(frozen=True)
class Session:
    project: Project
    options: Options
    settings: Settings
    machine: Machine
    observer: Observer
    # Head's suite, once for each side.
    workspaces: Mapping[SideName, Workspace]
    # To cancel it ends every budget.
    stop: Deadline = field(default_factory=Deadline)

    def lay_out(self, side: SideName, *names: str) -> list[Workspace]:
        return lay_out(self.project, side, self.sides[side].packages.args, names)

    @property
    def default_timeout(self) -> float:
        config = self.project.config
        if isinstance(config, AsvConfig):
            return config.default_benchmark_timeout
        return self.settings.pytest.timeout

    def budget(self, by_default: float = math.inf) -> Deadline:
        """It starts now."""
        return Deadline(self.options.budget or self.settings.budget or by_default, self.stop)

    @cached_property
    def sides(self) -> Sides:
        return sides_of(self.project.commits, self.settings, self.options)

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return parse_attributes(self.options.attributes)

    @property
    def takes_turns_on_card(self) -> bool:
        return any(card.is_exclusive for card in self.machine.cards)

    def withheld(self, unset: Collection[str] = ()) -> list[str]:
        """A line for each one kept from the suite, which names it or has found it `unset`."""
        names = withheld_from(self.sides["head"].environ)
        names -= {"PWD"} if self.workspaces["head"].tests else set()  # The worker sets pytest's.
        wanted = {*self.workspaces["head"].mentioned(names), *names.intersection(unset)}
        return [
            f"The suite reads {name}, and runs without it. To hand it on: --pass-env {name}, "
            "or `pass_env` in the settings."
            for name in sorted(wanted)
        ]


@contextmanager
def open_session(
    base: str | None, head: str, options: Options, observer: Observer
) -> Iterator[Session]:
    if options.sandbox:
        require_sandbox()
    with scratch_folder() as scratch, disk.watching(scratch, cache_dir()):
        location = locate(Path.cwd(), options.config, options.suite, options.settings)
        project = open_project(location, base, head, scratch, options)
        if head == "HEAD" and not options.uncommitted and project.has_uncommitted_changes():
            observer.warn("Uncommitted changes are not measured. To measure them: --uncommitted")
        settings = settings_for(project, options, observer)
        if options.pytest_flags() and isinstance(project.config, AsvConfig):
            raise UsageError(
                f"{options.pytest_flags()[0]} is for pytest, and {project.config.path} is asv's. "
                "To run pytest's benchmarks: --config pyproject.toml"
            )
        arguments = options.over(settings.pytest).args
        workspaces = dict(zip(SIDES, lay_out(project, "head", arguments, SIDES), strict=True))
        session = Session(project, options, settings, this_machine(), observer, workspaces)
        require_cores(session.attributes.get("cpu_affinity", ()))
        for line in session.withheld():
            observer.warn(line)
        for name in session.attributes.keys() & UNUSED:
            observer.warn(f"The attribute {name} has no effect in asvbot.")
        yield session


def settings_for(project: Project, options: Options, observer: Observer) -> Settings:
    if options.settings:
        return parse_settings(read_toml(options.settings), str(options.settings))
    text = committed_settings(project.repository, project.base_tip)
    own = project.head if options.since_release else project.base
    on_disk, source = project.root / SETTINGS_PATH, options.rules_from or own.ref
    if on_disk.is_file() and read_toml(on_disk) != text:
        observer.warn(
            f"Settings come from {source}, not from the working tree. "
            f"To try yours, pass --settings {SETTINGS_PATH}."
        )
    return parse_settings(text, f"{SETTINGS_PATH} on {source}")
