"""Gets base and head each built into environments of their own."""

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from asvbot.config.options import Options
from asvbot.config.settings import Pytest, Settings
from asvbot.errors import AsvbotError
from asvbot.host import cache, seals, sharing
from asvbot.host.child_env import SCREEN, child_environment
from asvbot.host.toolbox import Toolbox
from asvbot.install import requirements
from asvbot.install.builder import Builder
from asvbot.install.matrix import choose
from asvbot.install.orders import Built, Order
from asvbot.model import SIDES, Case, Environment, Side, Verdict
from asvbot.project.commits import Project

# asv installs these for its own use; their versions say nothing about the project.
_TOOLING = {"pip", "wheel", "build", "asv_runner", "pympler", "pyproject_hooks"}
_VARIABLES = ("env", "env_nobuild")
_NOT_IMPORTED = ("*/asv-build-cache", "*/project")


@dataclass(frozen=True)
class Recipe:
    """How to build, beyond what asv's config says."""

    environ: Mapping[str, str]
    sandbox: bool
    # Wheels of the project that stand in for building it.
    wheels: Mapping[Side, Path]
    # As `-E` takes them.
    environments: Sequence[str]
    pytest: Pytest
    # For pytest, in place of a config's.
    install_commands: Mapping[Side, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, options: Options) -> "Recipe":
        environ = child_environment([*settings.pass_env, *options.pass_env])
        environ = {k: v for k, v in environ.items() if not (options.sandbox and k in SCREEN)}
        environ["ASVBOT_SIZE"] = options.size.value
        if options.cold_l2 or settings.cold_l2:
            environ["ASVBOT_COLD_L2"] = "1"
        specs = options.environments or settings.environments
        return cls(environ, options.sandbox, options.wheels, specs, options.over(settings.pytest))

    def wheel_content(self, side: Side) -> str | None:
        if side not in self.wheels:
            return None
        with self.wheels[side].open("rb") as wheel:
            return hashlib.file_digest(wheel, "sha256").hexdigest()


@dataclass(frozen=True)
class Build:
    """One commit, ready to run in one environment."""

    executable: str
    environ: Mapping[str, str]
    packages: Mapping[str, str]
    # Where the project is imported from when asv cannot install it (`existing` environments).
    checkout: Path | None
    # What its processes may read, if they are to run in the sandbox.
    confined_to: tuple[Path, ...] | None
    site_packages: str = ""
    # For pytest: a checkout of the commit, for the code that the build does not install.
    source: Path | None = None


@dataclass(frozen=True)
class Installs:
    environments: Sequence[Environment]
    # By the name of the environment.
    builds: Mapping[str, Mapping[Side, Build]]
    # A row for each environment that could not be built on both sides.
    failures: Sequence[Case]
    unshared: Sequence[sharing.Unshared]
    warnings: Sequence[str]
    other_pythons: Sequence[str]

    def redraw(self) -> None:
        for files in self.unshared:
            files.redraw()

    def replaced_pins(self) -> Iterator[str]:
        for environment in self.environments:
            for side, build in self.builds[environment.name].items():
                for requirement, pin in environment.requirements.items():
                    name = requirement.removeprefix("pip+")
                    version = build.packages.get(_normalised(name))
                    is_exact = version and re.fullmatch(r"[\d.]+", pin)
                    if is_exact and not f"{version}.".startswith(f"{pin}."):
                        yield f"The matrix pins {name} {pin}, but installing {side} left {version}."


@contextmanager
def install(project: Project, recipe: Recipe, tell: Callable[[str], None]) -> Iterator[Installs]:
    """Every entry of the matrix on both sides, kept from other runs while in use."""
    commits = project.commits
    recipe = _with_requirements(project, recipe)
    keys = {side: _key(project, side, recipe) for side in SIDES}
    with ExitStack() as held:
        slots: dict[Side, cache.Slot] = {}
        for side, other in zip(SIDES, reversed(SIDES), strict=True):
            # What a stranger's code has built must never serve a later run.
            if recipe.sandbox and commits[side] != project.trusted:
                slots[side] = cache.claim_disposable(keys[side])
                held.callback(slots[side].discard)
            else:
                slots[side] = cache.claim(keys[side], commits[side], spare=commits[other])
                held.callback(slots[side].lock.release)
        cache.evict()
        outcome = _build(project, slots, recipe, tell)
        twins = slots["base"].created_by and slots["base"].created_by == slots["head"].created_by
        differ = any(_package_changes(project, pair) for pair in outcome.pairs)
        if differ and keys["base"] == keys["head"] and not twins:
            # One side is older than some release of a dependency, which is not head's doing.
            for slot in slots.values():
                slot.empty()
            outcome = _build(project, slots, recipe, tell)
        roots = {side: slot.path / "asv" for side, slot in slots.items()}
        environments, builds = [], {}
        for pair in outcome.pairs:
            changes = {"package_changes": _package_changes(project, pair)}
            environments.append(pair["head"].entry.model_copy(update=changes))
            builds[pair["head"].entry.name] = {
                side: _as_build(pair[side], project, side, roots[side], recipe.sandbox)
                for side in SIDES
            }
        unshared = _share(project, outcome.pairs, roots)
        for root in roots.values():
            held.callback(seals.seal, root)  # Again, for the bytecode that the run writes.
        yield Installs(
            environments,
            builds,
            outcome.failures,
            unshared,
            outcome.warnings,
            outcome.other_pythons,
        )


def stock(project: Project, recipe: Recipe, tell: Callable[[str], None]) -> None:
    """Leaves in the cache only base's build, and a twin of it for a pull request to use up."""
    recipe = _with_requirements(project, recipe)
    with ExitStack() as held:
        slots = {}
        for side in SIDES:
            slots[side] = cache.claim(_key(project, side, recipe), project.commits[side])
            held.callback(slots[side].lock.release)
        cache.evict(keep=0)
        _build(project, slots, recipe, tell)
        # Files that they share are stored once.
        sharing.share({side: slot.path / "asv" for side, slot in slots.items()}, _NOT_IMPORTED)
        slots["head"].set_aside()


def _with_requirements(project: Project, recipe: Recipe) -> Recipe:
    if not project.config.is_pytest:
        return recipe
    wanted = requirements.chosen(project, recipe.pytest)
    commands = {
        s: requirements.install_commands(project, c, wanted) for s, c in project.commits.items()
    }
    return replace(recipe, pytest=wanted, install_commands=commands)


def _key(project: Project, side: Side, recipe: Recipe) -> str:
    text = repr((project.config.build_recipe, recipe.wheel_content(side), recipe.sandbox))
    if commands := recipe.install_commands.get(side):
        text += repr((commands, requirements.file_texts(project, side, recipe.pytest)))
    return cache.content_key(text, project.repository.files(project.commits[side]))


@dataclass(frozen=True)
class _Outcome:
    pairs: list[dict[Side, Built]]
    failures: list[Case]
    warnings: list[str]
    other_pythons: list[str]


def _build(
    project: Project, slots: Mapping[Side, cache.Slot], recipe: Recipe, tell: Callable[[str], None]
) -> _Outcome:
    run, config = uuid.uuid4().hex, project.config
    toolbox = Toolbox(recipe.environ, config.folder, recipe.sandbox, tell)
    matrix = choose(config, recipe.environments, toolbox.provide)
    if config.calls_conda and (reason := toolbox.provide("conda")):
        raise AsvbotError(f"The config's commands call conda, but {reason}.")
    order = Order(selections=matrix.selections, compiles=recipe.sandbox)
    flags = requirements.as_flags(recipe.pytest)
    if flags and config.is_pytest and not order.installs_nothing:
        tell(f"For the tests, each side gets {flags}")
    environ = {**recipe.environ, "PATH": toolbox.path}
    with ExitStack() as running:
        builders = {}
        for side, slot in slots.items():
            if seals.remove_if_damaged(slot.path / "asv"):
                slot.empty()
            slot.record(project.commits[side], run)
            wheel = recipe.wheels.get(side)
            own = order.model_copy(update={"install_command": recipe.install_commands.get(side)})
            builders[side] = Builder(project, side, slot.path, environ, own, wheel, recipe.sandbox)
            running.callback(builders[side].end)
        results = {side: builders[side].result(tell) for side in SIDES}
    pairs, failures, errors = [], [], []
    for base, head in zip(results["base"].builds, results["head"].builds, strict=True):
        if failure := base.failure or head.failure:
            builder = builders["base" if base.failure else "head"]
            errors.append(builder.error(failure, head.entry.name, base_builds=not base.failure))
            on_base = Verdict.FAILED if head.failure else Verdict.NOT_RUN
            verdict = on_base if base.failure else Verdict.BROKEN
            name = f"environment {head.entry.name}"
            failures.append(Case(name=name, verdict=verdict, detail=str(errors[-1])))
        else:
            pairs.append(dict(zip(SIDES, (base, head), strict=True)))
    if not pairs:
        raise errors[0]
    for reason in (*matrix.missing, *results["head"].unavailable):
        failures.append(Case(name="an environment", verdict=Verdict.NOT_RUN, detail=reason))
    warnings = [*matrix.replaced, *results["base"].warnings, *results["head"].warnings]
    variables = {name for key in _VARIABLES for name in project.config.matrix.get(key) or ()}
    is_existing = any(not pair["head"].installed for pair in pairs)
    if is_existing and (unset := sorted(variables - recipe.environ.keys())):
        warnings.append(
            "As in asv, an `existing` environment gets none of the matrix's variables. "
            f"Set them yourself, with --pass-env: {', '.join(unset)}."
        )
    return _Outcome(pairs, failures, warnings, matrix.other_pythons)


def _as_build(built: Built, project: Project, side: Side, root: Path, sandbox: bool) -> Build:
    environ, readable, source = dict(built.environ), [root], None
    if "ASV_CONF_DIR" in environ:  # The build may be from another clone.
        environ["ASV_CONF_DIR"] = str(project.config.folder)
    if not built.installed:
        checkout = project.checkout(side, with_submodules=not sandbox)
        source = checkout / (project.config.repo_subdir or "")
        paths = [str(source / "src"), str(source), environ.pop("ASV_PYTHONPATH", None)]
        paths.append(environ.get("PYTHONPATH"))
        environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        readable.append(checkout)
    whole = project.checkout(side) if project.config.is_pytest else None
    confined_to = (*readable, *filter(None, [whole])) if sandbox else None
    return Build(
        built.executable, environ, built.packages, source, confined_to, built.site_packages, whole
    )


def _share(
    project: Project, pairs: Sequence[Mapping[Side, Built]], roots: Mapping[Side, Path]
) -> list[sharing.Unshared]:
    builds = [built for pair in pairs for built in pair.values()]
    runs_in_build_folder = any(built.is_editable for built in builds)
    left_out = _NOT_IMPORTED[:1] if runs_in_build_folder else _NOT_IMPORTED
    unshared = sharing.share(roots, left_out)
    if not all(built.installed for built in builds):
        unshared += sharing.share({side: project.checkout(side) for side in SIDES})
    return unshared


def _package_changes(
    project: Project, pair: Mapping[Side, Built]
) -> dict[str, tuple[str | None, str | None]]:
    base, head = (pair[side].packages for side in SIDES)
    names = (base.keys() | head.keys()) - _TOOLING - {_normalised(project.config.project)}
    versions = {name: (base.get(name), head.get(name)) for name in sorted(names)}
    return {name: both for name, both in versions.items() if both[0] != both[1]}


def _normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower()
