"""Has asv build one commit in every environment of its matrix.

A process of its own, because asv runs the config's plugins and hands on its whole environment.
Run as `python -m asvbot.measure.build.asv_build CONFIG REPOSITORY COMMIT ENV_DIR WHEEL RESULT_FILE`.
"""

import json
import logging
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import Any

import uv
from asv.console import log
from asv.environment import EnvironmentUnavailable, get_environment_class_by_name, get_environments
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo
from asv.util import ProcessError, UserError

from asvbot.config.asv_config import read_with_asv
from asvbot.measure.worker.launch import die_with_parent

# Asking the environment itself works for every environment type, those of plugins too.
_PROBE = """
import json, os, sys
folders = [name for path in sys.path if os.path.isdir(path) for name in os.listdir(path)]
packages = [name[:-10].partition("-")[::2] for name in folders if name.endswith(".dist-info")]
print(json.dumps({"executable": sys.executable, "environ": dict(os.environ),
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
        environments = list(get_environments(config, None))
    except (UserError, EnvironmentUnavailable, ImportError) as error:
        return {"config_error": str(error)}
    builds = []
    for environment in environments:
        environment.create()
        environment.install_project(config, get_repo(config), commit)
        logging.disable(logging.DEBUG)  # The log may be posted, and this prints variables.
        variables = {**os.environ, **environment.env_vars}
        probe = environment.run(["-c", _PROBE], env=variables, cwd=env_dir, dots=False)
        logging.disable(logging.NOTSET)
        entry = {
            "name": environment.name,
            "python": environment.python,
            "requirements": environment.requirements,
            "variables": environment.env_vars,
        }
        installed = environment.can_install_project()
        builds.append(
            {"entry": entry, "installed": installed, **json.loads(probe.splitlines()[-1])}
        )
    return {"builds": builds}


def main() -> None:
    *arguments, result_file = sys.argv[1:]
    sys.dont_write_bytecode = True  # Plugins are imported from the user's working tree.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(uv.find_uv_bin())])
    die_with_parent(signal.SIGINT)
    log.enable(verbose=True)  # Or a compiler's output would come only at its end.
    try:
        Path(result_file).write_text(json.dumps(build(*arguments)), encoding="utf-8")
    except (UserError, ProcessError, OSError) as error:
        sys.exit(f"\n{error}")


if __name__ == "__main__":
    main()
