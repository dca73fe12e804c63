"""A small repository whose pull request moves one library to its next release."""

import ctypes
import json
import platform
from dataclasses import dataclass
from pathlib import Path

from asvbot.commands.catalogue import copy_catalogue
from asvbot.config.settings import SETTINGS_PATH
from asvbot.git import FIXED_IDENTITY, Repository
from asvbot.host.files import write_whole

BASE_BRANCH, HEAD_BRANCH = "main", "upgrade"


@dataclass(frozen=True)
class Upgrade:
    title: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    backends: tuple[str, ...] = ()


MXNET = Upgrade(
    "Move MXNet from 1.7 to 1.8",
    before=("mxnet==1.7.0.post2", "numpy==1.23.5"),
    after=("mxnet==1.8.0.post0", "numpy==1.23.5"),
)
NUMPY = Upgrade(
    "Move NumPy from 1.23 to 2.2",
    before=("numpy==1.23.5",),
    after=("numpy==2.2.6",),
    backends=("numpy",),
)

# Nearly every kernel moves a little between two builds of a framework.
_THRESHOLD = 5
_CONFIG = {
    "version": 1,
    "project": "asvbot-demo",
    "repo": ".",
    "branches": [BASE_BRANCH],
    "benchmark_dir": "asvbot_ops",
    "environment_type": "uv",
    "pythons": ["3.11"],
    "matrix": {"env_nobuild": {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}},
    "build_command": [],
    "install_command": ["python -m pip install -r {build_dir}/requirements.txt"],
    "uninstall_command": [],
}


def why_not_mxnet() -> str | None:
    system = f"{platform.system()} {platform.machine()}"
    if system != "Linux x86_64" or platform.libc_ver()[0] != "glibc":
        return f"MXNet 1.7 and 1.8 have no wheel for this platform ({system})"
    for library, package in (("libgomp.so.1", "libgomp1"), ("libquadmath.so.0", "libquadmath0")):
        try:
            ctypes.CDLL(library)
        except OSError:
            return f"MXNet needs {library}, which is not installed (on Debian it is in {package})"
    return None


def create(path: Path, upgrade: Upgrade) -> Repository:
    copy_catalogue(path / "asvbot_ops")
    (path / "asv.conf.json").write_text(json.dumps(_CONFIG, indent=2))
    write_whole(path / SETTINGS_PATH, [f"threshold = {_THRESHOLD}\n"])
    repository = Repository(path)
    repository.run("init", "--quiet")
    for branch, message, pins in (
        (BASE_BRANCH, "Add the operator benchmarks", upgrade.before),
        (HEAD_BRANCH, upgrade.title, upgrade.after),
    ):
        (path / "requirements.txt").write_text("".join(f"{pin}\n" for pin in pins))
        repository.run("checkout", "--quiet", "-b", branch)
        repository.run("add", "--all", "--force")
        commit = ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", message]
        repository.run(*commit, env=FIXED_IDENTITY)
    return repository
