"""How each side is to be installed, and the programs that this takes."""

from collections.abc import Callable
from dataclasses import dataclass

from asvbot.config.asv_config import AsvConfig
from asvbot.config.pyproject import package_name
from asvbot.errors import AsvbotError, UsageError
from asvbot.host import cache
from asvbot.host.child_env import shaping_builds
from asvbot.host.toolbox import Toolbox
from asvbot.install import needs
from asvbot.install.locks import lock_of
from asvbot.install.matrix import Matrix, choose
from asvbot.install.requests import Needs, Recipe
from asvbot.install.side import Side
from asvbot.model import SideName
from asvbot.project.commits import Project


@dataclass(frozen=True)
class Preparation:
    recipe: Recipe
    matrix: Matrix
    # With the programs that were fetched.
    path: str
    # Equal for sides that ask for the same dependencies.
    key: str
    # As flags, what pytest's tests get.
    choice: str = ""
    has_fetched_python: bool = False


def prepare(
    project: Project,
    name: SideName,
    side: Side,
    tell: Callable[[str], None],
    fetches_python: bool = False,
) -> Preparation:
    config, files = project.config, project.files[name]
    toolbox = Toolbox(side.environ, config.folder, side.sandbox, tell, fetches_python)
    matrix = choose(config, side.environments, toolbox.provide)
    recipe, choice = Recipe(selections=tuple(matrix.selections), compiles=side.sandbox), ""
    lock = lock_of(
        project.repository, side.commit, files, project.subdir, package_name(config.project)
    )
    if isinstance(config, AsvConfig):
        if config.calls_conda and (reason := toolbox.provide("conda")):
            raise AsvbotError(f"The config's commands call conda, but {reason}.")
        lock *= config.install_command is None and not lock.endswith("pixi.lock")
        update: dict[str, object] = {}
    elif recipe.installs_nothing:
        update = {"needs": Needs()}
    else:
        script = project.test_files[name].job.script
        # Many projects have pixi for other work, and pip for their benchmarks.
        lock *= not (lock.endswith("pixi.lock") and script and "pixi" not in script)
        if lock.endswith("pixi.lock") and (reason := toolbox.provide("pixi")):
            raise AsvbotError(f"The project has {lock}, but {reason}.")
        wanted = needs.chosen(project, name, side.packages, lock)
        update, choice = (
            {"needs": needs.needs_of(project, name, wanted, lock)},
            needs.as_flags(wanted),
        )
    if not recipe.installs_nothing:
        update |= {"lock": lock, "own": project.own_packages[name]}
    condition = side.condition
    if condition.requirements and any(e.type.startswith("existing") for e in recipe.selections):
        raise UsageError(
            f"--{name}-with installs packages, and an `existing` environment is left as it is. "
            f"Add -E virtualenv, or give --{name}-python the path of another environment's Python."
        )
    update |= {"requirements": condition.requirements, "variables": tuple(condition.variables)}
    recipe = recipe.model_copy(update=update)
    named = [
        files.get(str(project.subdir / each)) or _on_disk(project, each)
        for each in (recipe.needs.files if recipe.needs else ())
    ]
    # A build may take its version from the tag.
    tag = "" if recipe.installs_nothing else project.repository.nearest_tag(side.commit)
    text = repr((config.build_recipe, side.wheel_content, side.sandbox, recipe.needs, named, tag))
    # asv would keep base's build from under other flags, and make head's under these.
    text += repr(shaping_builds(side.environ))
    text += " ".join(condition.flags("head")) + "fetched" * fetches_python
    key = cache.content_key(text, files)
    return Preparation(recipe, matrix, toolbox.path, key, choice, toolbox.has_fetched_python)


def _on_disk(project: Project, name: str) -> bytes:
    file = project.config.folder / name
    return file.read_bytes() if file.is_file() else b""
