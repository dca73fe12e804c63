"""Reads the TOML that a project gives us: our settings, and its pyproject.toml."""

import tomllib
from typing import Any

from asvbot.errors import UsageError

_MOST_CHARACTERS = 1_000_000


def parse_toml(text: str, source: str) -> dict[str, Any]:
    if len(text) > _MOST_CHARACTERS:
        raise UsageError(f"{source} is over the limit of {_MOST_CHARACTERS:,} characters.")
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{source} is not valid TOML: {error}") from error
