"""Has asv build and install one commit in each environment of its matrix."""

import copy
import importlib.util
import logging
import os
import re
import shlex
import sys
import traceback
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from asv import environment as asv_environment
from asv.console import log
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo
from asv.util import TIMEOUT_RETCODE, ProcessError, UserError, check_call
from packaging.requirements import Requirement

from asvbot.config.asv_config import environment_file, read_with_asv
from asvbot.config.pyproject import package_name
from asvbot.install.process import conda_types, declarations, steps, with_uv
from asvbot.install.process.asv_commands import choose_commands
from asvbot.install.process.asv_install import AsvInstall
from asvbot.install.process.probing import Probe
from asvbot.install.requests import Built, Failure, InstallRequest, Recipe, Result, Selection
from asvbot.model import Environment

_DROPPED_BY_VIRTUALENV = ("3.8", "3.9")


def install(request: InstallRequest) -> Result:
    sys.dont_write_bytecode = True  # Plugins are imported from the user's working tree.
    log.enable(verbose=True)  # Or a compiler's output would come only at its end.
    config = read_with_asv(request.config)
    config.repo, config.dvcs, config.env_dir = str(request.repository), "git", str(request.folder)
    config.conda_environment_file = environment_file(Path(), config.conda_environment_file)
    choose_commands(config, str(request.wheel or ""))
    warnings: list[str] = []
    unavailable: list[str] = []
    try:
        for plugin in config.plugins:
            _import_plugin(plugin)
        conda_types.take_over(warnings.append)
        declarations.take_over()
        # Of an entry that it cannot provide, asv only warns.
        log.warning = unavailable.append
        environments = _environments(config, request.recipe.selections)
    except (UserError, asv_environment.EnvironmentUnavailable) as error:
        return Result(config_error=str(error))
    finally:
        vars(log).pop("warning", None)
    repo = get_repo(config)
    if checkout := request.checkout:
        repo.checkout = lambda folder, commit: steps.copy_checkout(checkout, Path(folder))
    builds = tuple(_build(each, config, repo, request) for each in environments)
    return Result(builds=builds, unavailable=tuple(unavailable), warnings=tuple(warnings))


def _import_plugin(name: str) -> None:
    try:
        # asv 0.6.6 looks for any other name among its own plugins, and says nothing if it fails.
        if name.startswith(".") or importlib.util.find_spec(name.partition(".")[0]):
            plugin_manager.import_plugin(f".{name.removeprefix('.')}")
        elif not importlib.util.find_spec(f"asv.plugins.{name.rpartition('.')[2]}"):
            raise ImportError("Install it beside asvbot. A file beside the config is `.NAME`.")
    except Exception as error:
        traceback.print_exc()
        raise UserError(
            f"the plugin {name} does not load. {type(error).__name__}: {error}"
        ) from error


def _environments(config: Any, selections: Iterable[Selection]) -> list[Any]:
    found = {}
    for selection in selections:
        own = copy.copy(config)
        own.environment_type, own.pythons = selection.type, list(selection.pythons)
        own.include = list(selection.include)
        asv_environment.get_environment_class_by_name(selection.type.partition(":")[0])
        made = asv_environment.get_environments(own, None)
        listed = {e.name: e for each in made for e in _with_variables(each, own)}
        if selection.name and selection.name not in listed:
            names = f" For that Python it has: {', '.join(listed)}" if listed else ""
            raise UserError(f"it has no environment named {selection.name}.{names}")
        is_unasked = ":" not in selection.type and not config.lists_pythons
        for name in [selection.name] if selection.name else listed:
            found[name] = listed[name]
            found[name].keeps_files_python = is_unasked and selection.type != "rattler"
    return list(found.values())


def _with_variables(environment: Any, config: Any) -> list[Any]:
    """asv gives an `existing` environment none of the matrix's."""
    if environment.tool_name != "existing":
        return [environment]
    entries = asv_environment.iter_matrix("existing", [environment.python], config)
    found = (asv_environment._parse_matrix_entries(each)[2] for each in entries)
    choices = list({frozenset(each.items()): each for each in found}.values())
    if len(choices) > 1:
        return [type(environment)(config, environment._executable, {}, each) for each in choices]
    # Its name stays asv's, so that its results line up.
    environment.variables = {name: value for each in choices for (_, name), value in each.items()}
    return [environment]


def _build(environment: Any, config: Any, repo: Any, request: InstallRequest) -> Built:
    entry = Environment(
        name=environment.name,
        python=environment.python,
        requirements=environment.requirements,
        variables=environment.env_vars,
    )
    _overrule_matrix(environment, request.recipe)
    variables = environment.env_vars | getattr(environment, "variables", {})
    variables = {k: v for k, v in variables.items() if k not in request.recipe.variables}
    if environment.tool_name == "virtualenv" and environment.python in _DROPPED_BY_VIRTUALENV:
        environment._setup = partial(_set_up_with_uv, environment)
    with_uv.speed_up(environment, request.recipe.compiles)

    def probe() -> Probe:
        logging.disable(logging.DEBUG)  # The log may be posted, and this prints variables.
        try:
            options = {"env": {**os.environ, **variables}, "cwd": config.env_dir, "dots": False}
            return Probe.by(partial(environment.run, **options))
        finally:
            logging.disable(logging.NOTSET)

    installs = environment.can_install_project()
    work = AsvInstall(environment, entry.name, request, probe)
    try:
        if installs:
            work.run(config, repo)
        found = probe()
    except Exception as error:  # A plugin may raise anything.
        traceback.print_exc()
        return Built(entry=entry, failure=_failure(error, environment, work))
    if isinstance(environment, conda_types.CondaEnvironment) and environment.keeps_files_python:
        entry = entry.model_copy(update={"python": found.python})
    return found.built(entry, installs, {*request.recipe.own, request.project}, work.lock)


def _overrule_matrix(environment: Any, recipe: Recipe) -> None:
    environment._tagged_env_vars = {
        key: value
        for key, value in environment._tagged_env_vars.items()
        if key[1] not in recipe.variables
    }
    entries = dict(environment._requirements)
    names = {package_name(re.sub(r"^pip\+|.*::|\[.*", "", key)): key for key in entries}
    for name, text in recipe.requirements.items():
        wanted, key = Requirement(text), names.get(name, name)
        entries.pop(key, None)
        is_pips = key.startswith("pip+") or wanted.url or wanted.extras or wanted.marker
        entries[f"pip+{wanted.name}" if is_pips else key] = text.removeprefix(wanted.name)
    environment._requirements = entries


def _failure(error: Exception, environment: Any, work: AsvInstall) -> Failure:
    command, output = "", str(error)
    if isinstance(error, steps.StepError):
        command, output = error.args
    elif isinstance(error, ProcessError):
        command = shlex.join([os.path.basename(error.args[0]), *error.args[1:]])
        ending = "timed out" if error.retcode == TIMEOUT_RETCODE else ""
        output = f"{error.stdout}\n{error.stderr}\n{ending}".strip() or f"status {error.retcode}"
    # As the config's own commands name them.
    cache = os.path.join(environment._path, "asv-build-cache")
    names = {
        rf"{re.escape(cache)}/\w+": "{build_cache_dir}",
        re.escape(environment._build_root): "{build_dir}",
        re.escape(environment._path): "{env_dir}",
    }
    return steps.failure(command, output, work.declared(), names)


def _set_up_with_uv(environment: Any) -> None:
    check_call(["uv", "venv", "--seed", "--python", environment._executable, environment._path])
    environment._install_requirements()
