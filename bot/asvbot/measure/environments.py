"""Gets base and head each built into environments of their own."""

import json
import os
import re
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import AsvbotError, UsageError
from asvbot.measure import cache, logs
from asvbot.measure.project import Project
from asvbot.model import SIDES, Environment, Side

# asv installs these for its own use; their versions say nothing about the project.
_TOOLING = {"pip", "wheel", "build", "asv_runner", "pympler", "pyproject_hooks"}


@dataclass(frozen=True)
class Build:
    """One commit, ready to run in one environment."""

    entry: Environment
    executable: str
    environ: Mapping[str, str]
    packages: Mapping[str, str]
    # Where the project is imported from when asv cannot install it (`existing` environments).
    source: Path | None
    side: Side

    def room(self, scratch: Path) -> Path:
        """Where this build's processes keep their files."""
        (folder := scratch / f"{self.side}-room").mkdir(exist_ok=True)
        return folder


@dataclass(frozen=True)
class BuildPair:
    environment: Environment
    builds: Mapping[Side, Build]


@contextmanager
def build_both(project: Project, environ: Mapping[str, str]) -> Iterator[list[BuildPair]]:
    """One pair for each entry of the matrix, kept from other runs while in use."""
    commits = project.commits
    keys = {
        side: cache.content_key(project.config.build_recipe, project.repository.files(commit))
        for side, commit in commits.items()
    }
    with ExitStack() as held:
        slots: dict[Side, cache.Slot] = {}
        for side, other in zip(SIDES, reversed(SIDES), strict=True):
            slots[side] = cache.claim(keys[side], commits[side], spare=commits[other])
            held.callback(slots[side].lock.release)
        cache.evict()
        pairs = _build(project, slots, environ)
        twins = slots["base"].created_by and slots["base"].created_by == slots["head"].created_by
        differ = any(pair.environment.package_changes for pair in pairs)
        if differ and keys["base"] == keys["head"] and not twins:
            # One side is older than some release of a dependency, which is not head's doing.
            for slot in slots.values():
                slot.empty()
            pairs = _build(project, slots, environ)
        yield pairs


def _build(
    project: Project, slots: Mapping[Side, cache.Slot], environ: Mapping[str, str]
) -> list[BuildPair]:
    run = uuid.uuid4().hex
    with ExitStack() as running:
        builders = {}
        for side, slot in slots.items():
            slot.record(project.commits[side], run)
            builders[side] = running.enter_context(_builder(project, side, slot.path, environ))
        builds = {side: _result(project, side, slots[side].path, builders[side]) for side in SIDES}
    pairs = []
    for base, head in zip(builds["base"], builds["head"], strict=True):
        changes = _package_changes(project.config.project, base, head)
        environment = head.entry.model_copy(update={"package_changes": changes})
        pairs.append(BuildPair(environment, {"base": base, "head": head}))
    return pairs


@contextmanager
def _builder(
    project: Project, side: Side, slot: Path, environ: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    (slot / "result.json").unlink(missing_ok=True)
    arguments: list[str | Path] = [
        project.config.path,
        project.repository.path,
        project.commits[side],
        slot,
    ]
    with (slot / "build.log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-Pm", "asvbot.measure.asv_build", *arguments, slot / "result.json"],
            cwd=project.config.folder,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)  # On this one, asv ends its own children.
        process.wait()


def _result(
    project: Project, side: Side, slot: Path, builder: subprocess.Popen[bytes]
) -> list[Build]:
    log = slot / "build.log"
    if builder.wait():
        raise AsvbotError(
            f"The build of {side} ({project.commits[side][:8]}) failed. "
            f"Its log, {log}, ends:\n\n{logs.tail(log)}"
        )
    result = json.loads((slot / "result.json").read_bytes())
    if "config_error" in result:
        raise UsageError(f"{project.config.path}: {result['config_error']}")
    if not result["builds"]:
        raise AsvbotError(
            "asv has no environment to run in: the matrix excludes them all, "
            f"or their Python is not installed.\n{logs.tail(log)}".strip()
        )
    builds = []
    for built in result["builds"]:
        environ, source = built["environ"], None
        if not built["installed"]:
            source = project.checkout(side) / (project.config.repo_subdir or "")
            environ["PYTHONPATH"] = os.pathsep.join([str(source / "src"), str(source)])
        entry = Environment(**built["entry"])
        builds.append(Build(entry, built["executable"], environ, built["packages"], source, side))
    return builds


def _package_changes(
    project_name: str, base: Build, head: Build
) -> dict[str, tuple[str | None, str | None]]:
    own_name = re.sub(r"[-_.]+", "_", project_name).lower()
    names = (base.packages.keys() | head.packages.keys()) - _TOOLING - {own_name}
    versions = {name: (base.packages.get(name), head.packages.get(name)) for name in sorted(names)}
    return {name: pair for name, pair in versions.items() if pair[0] != pair[1]}
