"""Its arguments: CONFIG REPOSITORY COMMIT ENV_DIR WHEEL ORDER RESULT_FILE."""

import copy
import ctypes
import gc
import importlib.util
import json
import logging
import os
import re
import shlex
import shutil
import signal
import sys
import traceback
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import uv
from asv import environment as asv_environment
from asv.console import log
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo
from asv.util import TIMEOUT_RETCODE, ProcessError, UserError, check_call

from asvbot.config.asv_config import environment_file, read_with_asv
from asvbot.host.credentials import is_secret, redacted
from asvbot.install.asv_process import conda_types, logins, with_uv
from asvbot.install.asv_process.commands import choose_commands
from asvbot.install.orders import Order, Selection

_PR_SET_PDEATHSIG = 1
_DROPPED_BY_VIRTUALENV = ("3.8", "3.9")
_MOST_OUTPUT = 200_000
# Of our variables, those that may hold a credential.
_GIVEN = {
    name: value for name, value in os.environ.items() if redacted(value) != value or is_secret(name)
}
# Asking the environment itself works for every environment type, those of plugins too.
_PROBE = """
import json, os, sys, sysconfig
folders = [name for path in sys.path if os.path.isdir(path) for name in os.listdir(path)]
packages = [name[:-10].partition("-")[::2] for name in folders if name.endswith(".dist-info")]
is_editable = any("editable" in name or name.endswith(".egg-link") for name in folders) or any(
    path.startswith(os.path.join(sys.prefix, "project")) for path in sys.path)
print(json.dumps({"executable": sys.executable, "environ": dict(os.environ),
                  "python": "%d.%d" % sys.version_info[:2],
                  "is_editable": is_editable, "site_packages": sysconfig.get_path("purelib"),
                  "packages": {name.lower(): version for name, version in packages[::-1]}}))
"""


def build(
    config_file: str, repository: str, commit: str, env_dir: str, wheel: str, order_text: str
) -> dict[str, Any]:
    config, order = read_with_asv(Path(config_file)), Order.model_validate_json(order_text)
    config.repo, config.dvcs, config.env_dir = repository, "git", env_dir
    config.conda_environment_file = environment_file(Path(), config.conda_environment_file)
    config.install_command = order.install_command or config.install_command
    choose_commands(config, wheel)
    warnings: list[str] = []
    unavailable: list[str] = []
    try:
        for plugin in config.plugins:
            _import_plugin(plugin)
        conda_types.take_over(warnings.append)
        # Of an entry that it cannot provide, asv only warns.
        log.warning = unavailable.append
        environments = _environments(config, order.selections)
    except (UserError, asv_environment.EnvironmentUnavailable) as error:
        return {"config_error": str(error)}
    finally:
        vars(log).pop("warning", None)
    repo = get_repo(config)
    if wheel:
        repo.checkout = partial(_check_out_without_submodules, repository)
    builds = [_install(each, config, repo, commit, order.compiles) for each in environments]
    return {"builds": builds, "unavailable": unavailable, "warnings": warnings}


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
        listed = {each.name: each for each in asv_environment.get_environments(own, None)}
        if selection.name and selection.name not in listed:
            names = f" For that Python it has: {', '.join(listed)}" if listed else ""
            raise UserError(f"it has no environment named {selection.name}.{names}")
        is_unasked = ":" not in selection.type and not config.lists_pythons
        for name in [selection.name] if selection.name else listed:
            found[name] = listed[name]
            found[name].keeps_files_python = is_unasked and selection.type != "rattler"
    return list(found.values())


def _check_out_without_submodules(repository: str, folder: str, commit: str) -> None:
    """asv would fetch them from their hosts, though a wheel needs nothing built."""
    shutil.rmtree(folder, ignore_errors=True)
    check_call(["git", "clone", "--shared", "--no-checkout", "--", repository, folder])
    check_call(["git", "checkout", "--detach", commit], cwd=folder)


def _install(
    environment: Any, config: Any, repo: Any, commit: str, compiles: bool
) -> dict[str, Any]:
    entry = {
        "name": environment.name,
        "python": environment.python,
        "requirements": environment.requirements,
        "variables": environment.env_vars,
    }
    if environment.tool_name == "virtualenv" and environment.python in _DROPPED_BY_VIRTUALENV:
        environment._setup = partial(_set_up_with_uv, environment)
    with_uv.speed_up(environment, compiles)
    try:
        environment.create()
        environment.install_project(config, repo, commit)
        logging.disable(logging.DEBUG)  # The log may be posted, and this prints variables.
        variables = {**os.environ, **environment.env_vars}
        probe = environment.run(["-c", _PROBE], env=variables, cwd=config.env_dir, dots=False)
    except Exception as error:  # A plugin may raise anything.
        traceback.print_exc()
        return {"entry": entry, "failure": _failure(error, environment)}
    finally:
        logging.disable(logging.NOTSET)
    found = json.loads(probe.splitlines()[-1])
    found["environ"].pop("NETRC", None)  # That file ends with this process.
    found["environ"] = {k: None if _GIVEN.get(k) == v else v for k, v in found["environ"].items()}
    version = found.pop("python")
    if isinstance(environment, conda_types.CondaEnvironment) and environment.keeps_files_python:
        entry["python"] = version
    return {"entry": entry, "installed": environment.can_install_project(), **found}


def _failure(error: Exception, environment: Any) -> dict[str, str]:
    command, output = "", str(error)
    if isinstance(error, conda_types.StepError):
        command, output = error.args
    elif isinstance(error, ProcessError):
        command = shlex.join([os.path.basename(error.args[0]), *error.args[1:]])
        ending = "timed out" if error.retcode == TIMEOUT_RETCODE else ""
        output = f"{error.stdout}\n{error.stderr}\n{ending}".strip() or f"status {error.retcode}"
    failure = {"command": redacted(command), "output": redacted(output)[-_MOST_OUTPUT:]}
    # As the config's own commands name them.
    cache = os.path.join(environment._path, "asv-build-cache")
    for pattern, name in (
        (rf"{re.escape(cache)}/\w+", "{build_cache_dir}"),
        (re.escape(environment._build_root), "{build_dir}"),
        (re.escape(environment._path), "{env_dir}"),
    ):
        failure = {key: re.sub(pattern, name, text) for key, text in failure.items()}
    return failure


def _set_up_with_uv(environment: Any) -> None:
    check_call(["uv", "venv", "--seed", "--python", environment._executable, environment._path])
    environment._install_requirements()


def main() -> None:
    *arguments, result_file = sys.argv[1:]
    gc.freeze()  # Or the exit would collect all that is imported.
    sys.dont_write_bytecode = True  # Plugins are imported from the user's working tree.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(uv.find_uv_bin())])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGINT)
    log.enable(verbose=True)  # Or a compiler's output would come only at its end.
    with logins.in_netrc():
        Path(result_file).write_text(json.dumps(build(*arguments)), encoding="utf-8")


if __name__ == "__main__":
    main()
