"""Finds a project's asv config, and reads it with asv's own loader."""

import re
import tempfile
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from asvbot.errors import UsageError, first_problem
from asvbot.model import Frozen

_MOST_BYTES = 256 * 2**10
_FOLDERS = (".", "benchmarks", "asv_bench")
_NAMES = ("asv.conf.json", "asv.conf.jsonc")


class AsvConfig(Frozen):
    """The keys that we act on. asv reads the whole file again when it builds."""

    path: Path
    project: str
    repo: str
    repo_subdir: str | None
    branches: list[str | None]
    benchmark_dir: str
    results_dir: str
    env_dir: str
    html_dir: str
    launch_method: Literal["auto", "spawn", "forkserver"] | None
    environment_type: str
    default_benchmark_timeout: float
    regressions_thresholds: dict[re.Pattern[str], float]
    pythons: list[str]
    matrix: dict[str, Any]
    include: list[dict[str, Any]]
    exclude: list[dict[str, Any]]
    conda_channels: list[str]
    conda_environment_file: str | None
    build_command: list[str] | str | None
    install_command: list[str] | str | None
    plugins: list[str]

    @property
    def folder(self) -> Path:
        """What the config's relative paths start from."""
        return self.path.parent

    @property
    def build_recipe(self) -> str:
        """The keys that decide what an environment comes to hold."""
        unrelated = {"path", "repo", "branches", "benchmark_dir", "results_dir", "html_dir"}
        timing = {"default_benchmark_timeout", "regressions_thresholds", "launch_method"}
        return repr(self.model_dump(exclude=unrelated | timing | {"env_dir"}))


def find_config(start: Path) -> Path:
    """Looks in the usual places under `start`, then under each parent within the repository."""
    for parent in (start, *start.parents):
        for folder in _FOLDERS:
            found = [path for name in _NAMES if (path := parent / folder / name).is_file()]
            if len(found) > 1:
                raise UsageError(f"Both {found[0]} and {found[1]} exist. Choose with --config.")
            if found:
                return found[0]
        if (parent / ".git").exists():
            break
    raise UsageError(
        "No asv.conf.json or asv.conf.jsonc in this repository's root, benchmarks/ or asv_bench/. "
        "Name the config with --config, or make one with `asv quickstart`."
    )


def read_with_asv(path: Path) -> Any:
    """asv's own `Config`, from a copy without the byte-order mark that its loader trips on."""
    # Importing asv loads all its commands and plugins, which `publish` and `--help` need not pay.
    from asv.config import Config

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(path.read_text("utf-8-sig"), "utf-8")
        try:
            return Config.load(str(copy))
        except Exception as error:
            error.args = tuple(str(each).replace(str(copy), "it") for each in error.args)
            raise


def load_config(path: Path) -> AsvConfig:
    from asv.util import UserError

    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is over the limit for a config, {_MOST_BYTES >> 10} KiB.")
        return AsvConfig.model_validate({**vars(read_with_asv(path)), "path": path.resolve()})
    except ValidationError as error:
        raise UsageError(f"{path}: {first_problem(error)}") from error
    except TypeError as error:
        raise UsageError(f'{path} is not a valid asv config: it needs "version": 1.') from error
    except (UserError, ValueError, OSError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise UsageError(f"{path} is not a valid asv config: {cause}") from error
