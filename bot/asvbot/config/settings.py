"""Our own settings, which a project keeps on its base branch."""

import difflib
import re
import tomllib
from typing import Annotated

from pydantic import ConfigDict, Field, ValidationError

from asvbot.errors import UsageError, first_problem
from asvbot.model import Frozen

SETTINGS_PATH = ".asvbot/settings.toml"
GPU_BACKENDS = ("cuda", "cudnn", "cub", "cub-block", "cupy", "cuda-torch", "cudnn-torch", "gpu")

Percent = Annotated[float, Field(gt=0, le=1000, strict=True)]


class Settings(Frozen):
    model_config = ConfigDict(extra="forbid")

    threshold: Percent = 2.0
    thresholds: dict[re.Pattern[str], Percent] = Field(default_factory=dict)
    budget: Annotated[float, Field(gt=0, strict=True)] | None = None
    higher_is_better: dict[re.Pattern[str], bool] = Field(default_factory=dict)
    lanes: Annotated[int, Field(ge=1, le=16, strict=True)] = 2
    require_backends: tuple[str, ...] = ()
    gpu_backends: tuple[str, ...] = GPU_BACKENDS
    pass_env: tuple[str, ...] = ()


def parse_settings(text: str, source: str) -> Settings:
    try:
        keys = tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{source} is not valid TOML: {error}") from error
    for key in keys:
        if key not in Settings.model_fields:
            (nearest,) = difflib.get_close_matches(key, Settings.model_fields, n=1, cutoff=0)
            raise UsageError(
                f"{source}: unknown key {key!r}. The nearest valid one is {nearest!r}."
            )
    try:
        return Settings.model_validate(keys)
    except ValidationError as error:
        raise UsageError(f"{source}: {first_problem(error)}") from error
