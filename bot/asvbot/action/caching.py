"""What a hosted runner keeps between runs. Only the default branch's own code ever writes it."""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, parse_settings
from asvbot.git import Repository
from asvbot.host import cache
from asvbot.host.sandbox import require_sandbox
from asvbot.host.scratch import scratch_folder
from asvbot.install.environments import stock
from asvbot.install.side import sides_of
from asvbot.project.checkouts import NO_LFS, Checkouts
from asvbot.project.commits import open_project
from asvbot.project.locating import committed_settings, locate


def folder() -> Path:
    return cache.cache_dir()


def key_prefix() -> str:
    """Base must be built as head will be: by the same compilers, and for the same instructions."""
    cpu = re.search(r"^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.M)
    image = [os.environ.get(name) for name in ("ImageOS", "ImageVersion")]
    machine = (image, platform.machine(), cpu and cpu[0], sys.version, sys.base_prefix)
    return f"asvbot-{hashlib.sha256(repr(machine).encode()).hexdigest()[:16]}-"


def warm(clone_url: str, credentials: Mapping[str, str], commit: str) -> None:
    require_sandbox()
    with scratch_folder() as scratch:
        clone = Repository.fetched(scratch / "clone", clone_url, ["refs/heads/*"], credentials)
        clone.run("checkout", "--quiet", "--force", "--detach", commit, env=NO_LFS)
        Checkouts(clone, commit, credentials).fetch(commit)
        settings = parse_settings(committed_settings(clone, commit), SETTINGS_PATH)
        project = open_project(locate(clone.path, settings.bot.config), commit, commit, scratch)
        stock(project, sides_of(project.commits, settings, Options(sandbox=True)), print)
