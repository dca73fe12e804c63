"""Reads the TOML that a project gives us: our settings, and its pyproject.toml."""

import io
import tomllib
from pathlib import Path
from typing import Any

from asvbot.errors import UsageError

_MOST_BYTES = 1_000_000


def require_within_limit(size: int, source: object) -> None:
    if size > _MOST_BYTES:
        raise UsageError(f"{source} is over the limit of {_MOST_BYTES:,} bytes.")


def read_toml(path: Path) -> str:
    require_within_limit(path.stat().st_size, path)
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)  # A pipe tells no size.
    require_within_limit(len(content), path)
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace").read()


def parse_toml(text: str, source: str) -> dict[str, Any]:
    require_within_limit(len(text), source)
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{source} is not valid TOML: {error}") from error
