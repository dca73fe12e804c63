"""Has asv build one commit in every environment of its matrix.

A process of its own, because asv runs the config's plugins and hands on its whole environment.
Its arguments: CONFIG REPOSITORY COMMIT ENV_DIR WHEEL RESULT_FILE.
"""

import ctypes
import json
import logging
import os
import shlex
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import uv
from asv.console import log
from asv.environment import EnvironmentUnavailable, get_environment_class_by_name, get_environments
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo
from asv.util import ProcessError, UserError, check_call

from asvbot.config.asv_config import read_with_asv
from asvbot.measure.build import logs

_PR_SET_PDEATHSIG = 1
_DROPPED_BY_VIRTUALENV = ("3.8", "3.9")
# Asking the environment itself works for every environment type, those of plugins too.
_PROBE = """
import json, os, sys
folders = [name for path in sys.path if os.path.isdir(path) for name in os.listdir(path)]
packages = [name[:-10].partition("-")[::2] for name in folders if name.endswith(".dist-info")]
is_editable = any("editable" in name or name.endswith(".egg-link") for name in folders) or any(
    path.startswith(os.path.join(sys.prefix, "project")) for path in sys.path)
print(json.dumps({"executable": sys.executable, "environ": dict(os.environ),
                  "is_editable": is_editable,
                  "packages": {name.lower(): version for name, version in packages[::-1]}}))
"""


def build(
    config_file: str, repository: str, commit: str, env_dir: str, wheel: str
) -> dict[str, Any]:
    config = read_with_asv(Path(config_file))
    config.repo, config.dvcs, config.env_dir = repository, "git", env_dir
    if config.build_command is None:
        # asv's default also collects the dependencies' wheels, then cannot tell which to install.
        config.build_command = ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"]
    if wheel:
        name = shlex.quote(wheel).replace("{", "{{").replace("}", "}}")
        config.build_command = []
        config.install_command = [f"in-dir={{env_dir}} python -m pip install {name}"]
    try:
        for plugin in config.plugins:
            plugin_manager.import_plugin(plugin)
        get_environment_class_by_name(config.environment_type.partition(":")[0])
        # Of an entry that it cannot provide, asv only warns.
        with mock.patch.object(log, "warning", wraps=log.warning) as warning:
            environments = list(get_environments(config, None))
    except (UserError, EnvironmentUnavailable, ImportError) as error:
        return {"config_error": str(error)}
    return {
        "builds": [_install(environment, config, commit) for environment in environments],
        "unavailable": [call.args[0] for call in warning.call_args_list],
    }


def _install(environment: Any, config: Any, commit: str) -> dict[str, Any]:
    entry = {
        "name": environment.name,
        "python": environment.python,
        "requirements": environment.requirements,
        "variables": environment.env_vars,
    }
    if environment.tool_name == "virtualenv" and environment.python in _DROPPED_BY_VIRTUALENV:
        environment._setup = partial(_set_up_with_uv, environment)
    try:
        environment.create()
        environment.install_project(config, get_repo(config), commit)
        logging.disable(logging.DEBUG)  # The log may be posted, and this prints variables.
        variables = {**os.environ, **environment.env_vars}
        probe = environment.run(["-c", _PROBE], env=variables, cwd=config.env_dir, dots=False)
    except (UserError, ProcessError, OSError) as error:
        print(f"\n{error}", flush=True)
        return {"entry": entry, "error": logs.tail_of(sys.stdout.fileno())}
    finally:
        logging.disable(logging.NOTSET)
    installed = environment.can_install_project()
    return {"entry": entry, "installed": installed, **json.loads(probe.splitlines()[-1])}


def _set_up_with_uv(environment: Any) -> None:
    check_call(["uv", "venv", "--seed", "--python", environment._executable, environment._path])
    environment._install_requirements()


def main() -> None:
    *arguments, result_file = sys.argv[1:]
    sys.dont_write_bytecode = True  # Plugins are imported from the user's working tree.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(uv.find_uv_bin())])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGINT)
    log.enable(verbose=True)  # Or a compiler's output would come only at its end.
    try:
        Path(result_file).write_text(json.dumps(build(*arguments)), encoding="utf-8")
    except (UserError, ProcessError, OSError) as error:
        sys.exit(f"\n{error}")


if __name__ == "__main__":
    main()
