"""Reads a project's asv config with asv's own loader."""

import re
import tempfile
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError, first_problem

_MOST_BYTES = 256 * 2**10

_Commands = Annotated[list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class AsvConfig(SuiteConfig):
    """The keys that we act on. asv reads the whole file again when it builds."""

    benchmark_dir: str
    env_dir: str
    html_dir: str
    environment_type: str
    default_benchmark_timeout: float
    pythons: list[str]
    matrix: dict[str, Any]
    include: list[dict[str, Any]]
    exclude: list[dict[str, Any]]
    conda_channels: list[str]
    conda_environment_file: str | None
    build_command: _Commands
    install_command: _Commands
    plugins: list[str]

    @property
    def suite_folder(self) -> Path:
        return self.folder / self.benchmark_dir

    @property
    def output_folders(self) -> list[Path]:
        return [self.folder / name for name in (self.results_dir, self.env_dir, self.html_dir)]

    def keys_for_asv(self) -> dict[str, Any]:
        return dict(vars(read_with_asv(self.path)))

    @property
    def build_recipe(self) -> str:
        unrelated = {"path", "repo", "branches", "benchmark_dir", "results_dir", "html_dir"}
        timing = {"default_benchmark_timeout", "regressions_thresholds", "launch_method"}
        file = environment_file(self.folder, self.conda_environment_file)
        packages = Path(file).read_bytes() if file and Path(file).is_file() else b""
        return repr((self.model_dump(exclude=unrelated | timing | {"env_dir"}), packages))

    @property
    def calls_conda(self) -> bool:
        commands = [*(self.build_command or ()), *(self.install_command or ())]
        return any(re.match(r"(\S+=\S*\s+)*conda\s", command) for command in commands)


def environment_file(folder: Path, name: str | None) -> str | None:
    """The conda environment file in force, as asv chooses it."""
    if name == "IGNORE" or not (name or (folder / "environment.yml").is_file()):
        return None
    return str(folder / (name or "environment.yml"))


def read_with_asv(path: Path) -> Any:
    """asv's own `Config`, from a copy without the byte-order mark that its loader trips on."""
    # Importing asv loads all its commands and plugins, which `publish` and `--help` need not pay.
    from asv.config import Config

    class OwnConfig(Config):  # type: ignore[misc]
        @classmethod
        def from_json(cls, keys: dict[str, Any]) -> Any:
            return super().from_json({**keys, "lists_pythons": "pythons" in keys})

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(path.read_text("utf-8-sig"), "utf-8")
        try:
            return OwnConfig.load(str(copy))
        except Exception as error:
            error.args = tuple(str(each).replace(str(copy), "it") for each in error.args)
            raise


def load_asv_config(path: Path) -> AsvConfig:
    from asv.util import UserError

    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is over the limit for a config, {_MOST_BYTES >> 10} KiB.")
        keys = {**vars(read_with_asv(path)), "path": path.resolve()}
        # Older releases of asv chose one by themselves.
        wants_conda = keys["conda_channels"] or keys["conda_environment_file"]
        keys["environment_type"] = keys["environment_type"] or (
            "conda" if wants_conda else "virtualenv"
        )
        return AsvConfig.model_validate(keys)
    except ValidationError as error:
        raise UsageError(f"{path}: {first_problem(error)}") from error
    except TypeError as error:
        raise UsageError(f'{path} is not a valid asv config: it needs "version": 1.') from error
    except (UserError, ValueError, OSError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise UsageError(f"{path} is not a valid asv config: {cause}") from error
