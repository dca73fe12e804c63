"""Keeps the secrets of this process's environment out of what it writes."""

import os
import re
from fnmatch import fnmatchcase
from functools import cache
from urllib.parse import unquote

_SECRET_NAMES = ("*TOKEN*", "*SECRET*", "*PASSWORD*", "*_KEY")
# With no password, the user's name is often a token. ssh's `git@` is none.
_LOGIN = re.compile(r"(?<=://)(?!git@)([^\s/'\"]{1,2000})@")
_CONDA_TOKEN = re.compile(r"(?<=/t/)[a-z]{2}-[0-9a-f-]{36}")
_MASK = "****"
# A shorter value, such as that of TOKENIZERS_PARALLELISM, would be found in harmless text.
_SHORTEST_SECRET, _SHORTEST_PASSWORD = 8, 4


def is_secret(name: str) -> bool:
    return any(fnmatchcase(name.upper(), pattern) for pattern in _SECRET_NAMES)


def holds_secret(name: str, value: str) -> bool:
    return len(value) >= _SHORTEST_SECRET and is_secret(name)


def without_logins(text: str) -> str:
    return _LOGIN.sub("", text)


def redacted(text: str) -> str:
    text = _CONDA_TOKEN.sub(_MASK, _LOGIN.sub(f"{_MASK}@", text))
    for secret in _secrets():
        text = text.replace(secret, _MASK)
    return text


@cache
def _secrets() -> list[str]:
    """The longest first."""
    found = set()
    for name, value in os.environ.items():
        if holds_secret(name, value):
            found.add(value)
        for login in _LOGIN.findall(value):
            if len(password := login.split(":", 1)[-1]) >= _SHORTEST_PASSWORD:
                found |= {password, unquote(password)}
    return sorted(found, key=len, reverse=True)
