"""`asvbot init`: the workflow and the settings for a repository."""

import json
import re
from importlib import metadata
from pathlib import Path

from asvbot.config.asv_config import find_config
from asvbot.config.settings import SETTINGS_PATH
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.report import templating
from asvbot.report.store import write_whole

WORKFLOW_PATH = ".github/workflows/asvbot.yml"


def set_up(action: str | None, config: Path | None, gpu_runner: str, force: bool) -> list[str]:
    """Returns what it did. Settings that are there are always kept."""
    root = Repository.containing(Path.cwd()).path
    config = (config or find_config(Path.cwd())).resolve()
    if not (config.is_file() and config.is_relative_to(root)):
        raise UsageError(f"{config} is not a file in this repository.")
    action = action or _installed_from()
    if not re.fullmatch(r"\./|[\w-]+/[\w.-]+@[\w./-]+", action, re.ASCII):
        raise UsageError(f"--action takes OWNER/NAME@COMMIT, not {action!r}.")
    if not re.fullmatch(r"[\w.-]+(,[\w.-]+)*", gpu_runner, re.ASCII):
        raise UsageError(f"--gpu-runner takes labels with commas between, not {gpu_runner!r}.")
    jinja = templating.environment()
    # Jinja's braces are also those of Actions.
    workflow = jinja.overlay(variable_start_string="<<", variable_end_string=">>")
    runners = json.dumps({"cpu": "ubuntu-latest", "gpu": gpu_runner.split(",")}).replace(" ", "")
    text = workflow.get_template("workflow.yml.j2").render(action=action, runners=runners) + "\n"
    path = root / WORKFLOW_PATH
    if path.exists() and path.read_text("utf-8", "replace") != text and not force:
        raise UsageError(f"{WORKFLOW_PATH} exists and differs. To replace it, pass --force.")
    write_whole(path, [text])
    if (root / SETTINGS_PATH).exists():
        return [f"Wrote {WORKFLOW_PATH}.", f"Kept {SETTINGS_PATH}."]
    name = json.dumps(config.relative_to(root).as_posix(), ensure_ascii=False)
    settings = jinja.get_template("settings.toml.j2").render(config=name)
    write_whole(root / SETTINGS_PATH, [settings, "\n"])
    return [f"Wrote {WORKFLOW_PATH}.", f"Wrote {SETTINGS_PATH}."]


def _installed_from() -> str:
    origin = json.loads(metadata.distribution("asvbot").read_text("direct_url.json") or "{}")
    on_github = re.search(r"github\.com[/:]([\w-]+/[\w.-]+?)(\.git)?/?$", origin.get("url", ""))
    if not (on_github and "vcs_info" in origin):
        raise UsageError(
            "This asvbot was not installed from GitHub, so say where Actions can get it: "
            "asvbot init --action OWNER/NAME@COMMIT"
        )
    return f"{on_github[1]}@{origin['vcs_info']['commit_id']}"
