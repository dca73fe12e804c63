"""The keys of a hosted runner's cache: PREFIX, the kind of runner, its software, and a commit."""

import hashlib
import os
import platform
import re
import sys
from pathlib import Path

PREFIX = "asvbot-"


def key_prefix() -> str:
    """Base must be built as head will be: by the same compilers, and for the same instructions."""
    cpu = re.search(r"^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.M)
    kind = _digest(os.environ.get("ImageOS"), platform.machine(), cpu and cpu[0])  # noqa: SIM112
    software = _digest(os.environ.get("ImageVersion"), sys.version, sys.base_prefix)  # noqa: SIM112
    return f"{PREFIX}{kind}-{software}-"


def kind_of(key: str) -> str:
    """Empty for a key that is not ours."""
    found = re.fullmatch(rf"{PREFIX}([0-9a-f]{{8}})-[0-9a-f]{{8}}-[0-9a-f]{{40,}}", key)
    return found[1] if found else ""


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
