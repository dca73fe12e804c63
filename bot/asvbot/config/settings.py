"""Our own settings, which a project keeps on its base branch."""

import difflib
import re
import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from asvbot.choices import Size
from asvbot.config.toml import parse_toml
from asvbot.errors import UsageError, first_problem
from asvbot.model import MOST_SHARDS, Frozen

SETTINGS_PATH = ".asvbot/settings.toml"
GPU_BACKENDS = ("cuda", "cudnn", "cub", "cub-block", "cupy", "cuda-torch", "cudnn-torch", "gpu")

Percent = Annotated[float, Field(gt=0, le=1000, strict=True)]
Seconds = Annotated[float, Field(gt=0, strict=True)]
_Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


def words_of(arguments: Any) -> Any:
    """They may be one text, as in a shell."""
    return shlex.split(arguments) if isinstance(arguments, str) else arguments


class _Table(Frozen):
    model_config = ConfigDict(extra="forbid")


class Label(_Table):
    gpu: bool = False
    size: Size = Size.QUICK


class Bot(_Table):
    """For runs on a pull request."""

    automatic: bool = True
    gpu: bool = False
    explain: bool = True
    measure_merge_groups: bool = False
    ignore_paths: tuple[str, ...] = ("docs/*", "*.md", "*.rst")
    regression_label: Annotated[str, Field(max_length=50)] = "performance regression"
    config: Path | None = None
    gpu_config: Path | None = None
    time_limit: Seconds = 5 * 3600
    shards: Annotated[int, Field(ge=1, le=MOST_SHARDS, strict=True)] = 1
    labels: dict[str, Label] = {
        "benchmark": Label(),
        "benchmark:gpu": Label(gpu=True),
        "benchmark:full": Label(size=Size.FULL),
    }


class Pytest(_Table):
    """For a project whose benchmarks are pytest's tests."""

    extras: _Names = ()
    groups: _Names = ()
    requirements: _Names = ()
    args: Annotated[tuple[str, ...], BeforeValidator(words_of)] = ()
    timeout: Seconds = 60


class Settings(_Table):
    threshold: Percent = 2.0
    thresholds: dict[re.Pattern[str], Percent] = Field(default_factory=dict)
    # A case with no verdict blocks a pass unless a loss of this size is ruled out.
    max_loss: Percent = 10.0
    # A call's memory counts as worse once it grows by this much. By default it only informs.
    memory_threshold: Percent | None = None
    # The same for the time that the project takes to import.
    import_threshold: Percent | None = None
    budget: Seconds | None = None
    higher_is_better: dict[re.Pattern[str], bool] = Field(default_factory=dict)
    lanes: Annotated[int, Field(ge=1, le=16, strict=True)] = 2
    require_backends: tuple[str, ...] = ()
    gpu_backends: tuple[str, ...] = GPU_BACKENDS
    cold_l2: bool = False
    pass_env: tuple[str, ...] = ()
    # As `-E` or `--python` takes them.
    environments: tuple[str, ...] = ()
    # URL or URL#REF of the repository that holds the config and the benchmarks.
    suite: str = ""
    affected_only: bool = True
    # From a pattern for paths to one for the cases that a change there reaches, whatever they run.
    paths: dict[str, re.Pattern[str]] = Field(default_factory=dict)
    history_dir: Path | None = None
    pytest: Pytest = Pytest()
    bot: Bot = Bot()


def parse_settings(text: str, source: str) -> Settings:
    try:
        return Settings.model_validate(parse_toml(text, source))
    except ValidationError as error:
        unknown = (each["loc"] for each in error.errors() if each["type"] == "extra_forbidden")
        if where := next(unknown, None):
            raise UsageError(f"{source}: {_unknown_key([*map(str, where)])}") from error
        raise UsageError(f"{source}: {first_problem(error)}") from error


def parse_suite(text: str, source: str) -> Settings:
    """For where the suite is. A fault in settings that do not say so is no reason to stop."""
    return parse_settings(text, source) if re.search(r"^\W*suite\b", text, re.M) else Settings()


def _unknown_key(where: list[str]) -> str:
    known = [*Settings.model_fields, *(f"bot.{name}" for name in Bot.model_fields)]
    known += [f"pytest.{name}" for name in Pytest.model_fields]
    if len(where) > 2:
        known = [".".join([*where[:-1], name]) for name in Label.model_fields]
    key = ".".join(where)
    # A key that is spelled right is in the wrong table.
    moved = [name for name in known if name.rpartition(".")[2] == where[-1]]
    nearest = (moved or difflib.get_close_matches(key, known, n=1, cutoff=0))[0]
    return f"unknown key {key!r}. The nearest valid one is {nearest!r}."
