"""Gets base and head each installed into environments of their own."""

import glob
import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.config.pyproject import package_name
from asvbot.errors import AsvbotError
from asvbot.host import cache, seals, sharing
from asvbot.install import drift
from asvbot.install.builder import Builder
from asvbot.install.manifest import Manifest
from asvbot.install.recipes import Preparation, prepare
from asvbot.install.requests import Built, Result
from asvbot.install.side import Side, Sides
from asvbot.model import SIDES, Case, Environment, SideName, Verdict
from asvbot.project.commits import NATIVE, Project

_NOT_IMPORTED = ("*/asv-build-cache", "*/project")


@dataclass(frozen=True)
class Install:
    """One side, ready to run in one environment."""

    executable: str
    environ: Mapping[str, str]
    manifest: Manifest
    # The folder that holds all that was built for it.
    root: Path
    # Where the project is imported from when it is not installed (`existing` environments).
    checkout: Path | None
    # What its processes may read, if they are to run in the sandbox.
    confined_to: tuple[Path, ...] | None
    site_packages: str = ""
    # For pytest: a checkout of the commit, for the code that the build does not install.
    source: Path | None = None
    # The lock file that the versions come from, if any.
    lock: str = ""


@dataclass(frozen=True)
class Installs:
    environments: Sequence[Environment]
    # By the name of the environment.
    builds: Mapping[str, Mapping[SideName, Install]]
    # A row for each environment that could not be built on both sides.
    failures: Sequence[Case]
    unshared: Sequence[sharing.Unshared]
    warnings: Sequence[str]
    other_pythons: Sequence[str]

    def redraw(self) -> None:
        for files in self.unshared:
            files.redraw()


@contextmanager
def install(project: Project, sides: Sides, tell: Callable[[str], None]) -> Iterator[Installs]:
    """Every environment on both sides, kept from other runs while in use."""
    prepared = _prepared(project, sides, tell)
    with ExitStack() as held:
        slots: dict[SideName, cache.Slot] = {}
        for name, other in zip(SIDES, reversed(SIDES), strict=True):
            side, key = sides[name], prepared[name].key
            # What a stranger's code has built must never serve a later run.
            if side.sandbox and side.commit != project.trusted:
                slots[name] = cache.claim_disposable(key)
                held.callback(slots[name].discard)
            else:
                spare = sides[other].commit, *project.builds_to_keep
                slots[name] = cache.claim(key, side.commit, spare)
                held.callback(slots[name].lock.release)
        cache.evict()
        work = _Work(project, sides, prepared, slots, tell)
        work.build()
        base, head = (sides[name].condition for name in SIDES)
        if (base.python, base.requirements) == (head.python, head.requirements):
            work.remove_drift()
        roots = {name: slot.path / "asv" for name, slot in slots.items()}
        builds = {
            pair["head"].entry.name: {
                name: _as_install(pair[name], project, name, roots[name], sides[name])
                for name in SIDES
            }
            for pair in work.pairs
        }
        unshared = _share(project, work.pairs, roots)
        for root in roots.values():
            held.callback(seals.seal, root)  # Again, for the bytecode that the run writes.
        matrix, results = prepared["head"].matrix, work.results
        missing = [
            Case(name="an environment", verdict=Verdict.NOT_RUN, detail=reason)
            for reason in (*matrix.missing, *results["head"].unavailable)
        ]
        yield Installs(
            [_environment(project, pair) for pair in work.pairs],
            builds,
            [*work.failures, *missing],
            unshared,
            [*matrix.replaced, *results["base"].warnings, *results["head"].warnings],
            matrix.other_pythons,
        )


def stock(project: Project, sides: Sides, tell: Callable[[str], None]) -> None:
    """Leaves in the cache only base's build, and a twin of it for a pull request to use up."""
    prepared = _prepared(project, sides, tell)
    with ExitStack() as held:
        slots = {}
        for name in SIDES:
            slots[name] = cache.claim(prepared[name].key, sides[name].commit)
            held.callback(slots[name].lock.release)
        cache.evict(keep=0)
        _Work(project, sides, prepared, slots, tell).build()
        # Files that they share are stored once.
        sharing.share({name: slot.path / "asv" for name, slot in slots.items()}, _NOT_IMPORTED)
        slots["head"].set_aside()


def _prepared(
    project: Project, sides: Sides, tell: Callable[[str], None]
) -> dict[SideName, Preparation]:
    prepared = {name: prepare(project, name, side, tell) for name, side in sides.items()}
    # Two builds of one version can differ by more than two versions do.
    own = [name for name in SIDES if not prepared[name].has_fetched_python]
    if len(own) == 1:
        prepared[own[0]] = prepare(project, own[0], sides[own[0]], tell, fetches_python=True)
    if choice := prepared["head"].choice:
        tell(f"For the tests, each side gets {choice}")
    return prepared


class _Work:
    """The builds in two slots, as they stand."""

    def __init__(
        self,
        project: Project,
        sides: Sides,
        prepared: Mapping[SideName, Preparation],
        slots: Mapping[SideName, cache.Slot],
        tell: Callable[[str], None],
    ) -> None:
        self._project, self._sides, self._prepared = project, sides, prepared
        self._slots, self._tell = slots, tell
        self._builders: dict[SideName, Builder] = {}
        self.results: dict[SideName, Result] = {}
        self.pairs: list[dict[SideName, Built]] = []
        self.failures: list[Case] = []

    def build(
        self, names: Sequence[SideName] = SIDES, preferred: drift.Preferences | None = None
    ) -> None:
        run = uuid.uuid4().hex
        with ExitStack() as running:
            for name in names:
                slot, prepared, side = self._slots[name], self._prepared[name], self._sides[name]
                if seals.remove_if_damaged(slot.path / "asv"):
                    slot.empty()
                slot.record(side.commit, run)
                side = replace(side, environ={**side.environ, "PATH": prepared.path})
                builder = Builder(
                    self._project, name, side, slot.path, prepared.recipe, preferred or {}
                )
                running.callback(builder.end)
                self._builders[name] = builder
            self.results |= {name: self._builders[name].result(self._tell) for name in names}
        self._pair()

    def remove_drift(self) -> None:
        """A release that only one side has got is not head's doing."""
        base, head = (self._slots[name].created_by for name in SIDES)
        if not (base and base == head) and any(map(drift.needs_new_start, self.pairs)):
            for slot in self._slots.values():
                slot.empty()
            self.build()
        preferred = drift.preferences(self._project, self.pairs)
        if not drift.were_tried(preferred, self.results["head"].preferred):
            self._tell("Giving head base's versions of its packages")
            self.build(["head"], preferred)

    def _pair(self) -> None:
        self.pairs, self.failures = [], []
        errors: list[AsvbotError] = []
        for head in self.results["head"].builds:
            if not (base := _twin(head, self.results["base"].builds)):
                name, reason = f"environment {head.entry.name}", "Base has no such environment."
                errors.append(AsvbotError(f"{name}: {reason} Choose one with -E."))
                self.failures.append(Case(name=name, verdict=Verdict.NOT_RUN, detail=reason))
            elif failure := base.failure or head.failure:
                builder = self._builders["base" if base.failure else "head"]
                errors.append(builder.error(failure, head.entry.name, base_builds=not base.failure))
                on_base = Verdict.FAILED if head.failure else Verdict.NOT_RUN
                verdict = on_base if base.failure else Verdict.BROKEN
                name = f"environment {head.entry.name}"
                self.failures.append(Case(name=name, verdict=verdict, detail=str(errors[-1])))
            else:
                self.pairs.append({"base": base, "head": head})
        if not self.pairs:
            raise errors[0]


def _twin(head: Built, builds: Sequence[Built]) -> Built | None:
    """Base's for the same entry of the matrix, which may have another Python."""
    same = [each for each in builds if each.entry.name == head.entry.name]
    wanted = head.entry.requirements, head.entry.variables
    alike = [each for each in builds if (each.entry.requirements, each.entry.variables) == wanted]
    return next(iter(same or alike or (() if builds[1:] else builds)), None)


def _environment(project: Project, pair: Mapping[SideName, Built]) -> Environment:
    base, head = (pair[name].manifest for name in SIDES)
    changes = base.changes_to(head, [package_name(project.config.project)])
    sources = {name: built.lock or _source(project, built) for name, built in pair.items()}
    return pair["head"].entry.model_copy(
        update={"package_changes": changes, "versions_from": sources}
    )


def _source(project: Project, built: Built) -> str:
    return "existing" if not built.installed else "index" if project.test_files else "config"


def _as_install(built: Built, project: Project, name: SideName, root: Path, side: Side) -> Install:
    environ, readable, checkout = dict(built.environ), [root], None
    if "ASV_CONF_DIR" in environ:  # The build may be from another clone.
        environ["ASV_CONF_DIR"] = str(project.config.folder)
    if not built.installed:
        checkout = project.checkout(name) / project.subdir
        folders = [project.checkout(name) / each for each in import_folders(project, name)]
        paths = [str(path) for folder in folders for path in (folder / "src", folder)]
        paths += filter(None, [environ.pop("ASV_PYTHONPATH", None), environ.get("PYTHONPATH")])
        environ["PYTHONPATH"] = os.pathsep.join(paths)
    source = project.checkout(name) if project.test_files else None
    # Either side's, since a large submodule is linked into both copies of the suite.
    readable += project.scratch.glob("*/checkout")
    confined_to = tuple(readable) if side.sandbox else None
    return Install(
        built.executable,
        environ,
        built.manifest,
        root,
        checkout,
        confined_to,
        built.site_packages,
        source,
        built.lock,
    )


def import_folders(project: Project, name: SideName) -> list[str]:
    """Where nothing is installed: the project's, and those of its packages that need no build."""
    native = [path for path in project.files[name] if path.endswith(NATIVE)]
    others = (f for f in project.own_packages[name].values() if f != ".")
    pure = (f for f in others if not any(path.startswith(f"{f}/") for path in native))
    return list(dict.fromkeys([str(project.subdir), *pure]))


def _share(
    project: Project, pairs: Sequence[Mapping[SideName, Built]], roots: Mapping[SideName, Path]
) -> list[sharing.Unshared]:
    builds = [built for pair in pairs for built in pair.values()]
    runs_in_build_folder = any(built.is_editable for built in builds)
    left_out = _NOT_IMPORTED[:1] if runs_in_build_folder else _NOT_IMPORTED
    unshared = sharing.share(roots, left_out)
    if not all(built.installed for built in builds):
        bulk = [glob.escape(folder) for folder in project.bulk("head")]
        unshared += sharing.share({side: project.checkout(side) for side in SIDES}, bulk)
    return unshared
