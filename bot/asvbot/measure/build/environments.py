"""Gets base and head each built into environments of their own."""

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asvbot.config.options import Options
from asvbot.measure.build import cache
from asvbot.measure.build.builder import Builder
from asvbot.measure.build.project import Project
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
    # What its processes may read, if they are to run in the sandbox.
    confined_to: tuple[Path, ...] | None

    def room(self, scratch: Path) -> Path:
        """Where this build's processes keep their files."""
        (folder := scratch / f"{self.side}-room").mkdir(exist_ok=True)
        return folder

    def replaced_pins(self) -> Iterator[str]:
        for requirement, pin in self.entry.requirements.items():
            name = requirement.removeprefix("pip+")
            version = self.packages.get(_normalised(name))
            if version and re.fullmatch(r"[\d.]+", pin) and not f"{version}.".startswith(f"{pin}."):
                yield f"The matrix pins {name} {pin}, but installing {self.side} left {version}."


@dataclass(frozen=True)
class BuildPair:
    environment: Environment
    builds: Mapping[Side, Build]


@contextmanager
def build_both(
    project: Project, environ: Mapping[str, str], options: Options, tell: Callable[[str], None]
) -> Iterator[list[BuildPair]]:
    """One pair for each entry of the matrix, kept from other runs while in use."""
    commits = project.commits
    keys = {side: _key(project, side, options) for side in SIDES}
    with ExitStack() as held:
        slots: dict[Side, cache.Slot] = {}
        for side, other in zip(SIDES, reversed(SIDES), strict=True):
            # What a stranger's code has built must never serve a later run.
            is_disposable = options.sandbox and commits[side] != project.trusted
            key = uuid.uuid4().hex[: len(keys[side])] if is_disposable else keys[side]
            slots[side] = cache.claim(key, commits[side], spare=commits[other])
            held.callback(slots[side].discard if is_disposable else slots[side].lock.release)
        cache.evict()
        pairs = _build(project, slots, environ, options, tell)
        twins = slots["base"].created_by and slots["base"].created_by == slots["head"].created_by
        differ = any(pair.environment.package_changes for pair in pairs)
        if differ and keys["base"] == keys["head"] and not twins:
            # One side is older than some release of a dependency, which is not head's doing.
            for slot in slots.values():
                slot.empty()
            pairs = _build(project, slots, environ, options, tell)
        yield pairs


def _key(project: Project, side: Side, options: Options) -> str:
    wheel = options.wheels.get(side)
    content = wheel and hashlib.sha256(wheel.read_bytes()).hexdigest()
    recipe = repr((project.config.build_recipe, content, options.sandbox))
    return cache.content_key(recipe, project.repository.files(project.commits[side]))


def _build(
    project: Project,
    slots: Mapping[Side, cache.Slot],
    environ: Mapping[str, str],
    options: Options,
    tell: Callable[[str], None],
) -> list[BuildPair]:
    run = uuid.uuid4().hex
    with ExitStack() as running:
        builders = {}
        for side, slot in slots.items():
            slot.record(project.commits[side], run)
            wheel = options.wheels.get(side)
            builders[side] = Builder(project, side, slot.path, environ, wheel, options.sandbox)
            running.callback(builders[side].end)
        results = {side: builders[side].builds(tell) for side in SIDES}
    pairs = []
    for built in zip(results["base"], results["head"], strict=True):
        base, head = (
            _as_build(each, project, side, slots[side].path if options.sandbox else None)
            for side, each in zip(SIDES, built, strict=True)
        )
        changes = _package_changes(project.config.project, base, head)
        environment = head.entry.model_copy(update={"package_changes": changes})
        pairs.append(BuildPair(environment, {"base": base, "head": head}))
    return pairs


def _as_build(built: dict[str, Any], project: Project, side: Side, confined: Path | None) -> Build:
    environ, source = built["environ"], None
    readable = [confined / "asv", *project.suite_folders] if confined else []
    if not built["installed"]:
        checkout = project.checkout(side, with_submodules=not confined)
        source = checkout / (project.config.repo_subdir or "")
        environ["PYTHONPATH"] = os.pathsep.join([str(source / "src"), str(source)])
        readable.append(checkout)
    entry, executable = Environment(**built["entry"]), built["executable"]
    confined_to = tuple(readable) if confined else None
    return Build(entry, executable, environ, built["packages"], source, side, confined_to)


def _package_changes(
    project_name: str, base: Build, head: Build
) -> dict[str, tuple[str | None, str | None]]:
    names = (base.packages.keys() | head.packages.keys()) - _TOOLING - {_normalised(project_name)}
    versions = {name: (base.packages.get(name), head.packages.get(name)) for name in sorted(names)}
    return {name: pair for name, pair in versions.items() if pair[0] != pair[1]}


def _normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower()
