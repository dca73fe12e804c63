"""The keys of a hosted runner's cache: PREFIX, the kind of runner, its software, and a commit."""

import os
import platform
import re
import sys
from pathlib import Path

from asvbot.names import digest

PREFIX = "asvbot-"


def key_prefix() -> str:
    """Base must be built as head will be: by the same compilers, and for the same instructions."""
    cpu = re.search(r"^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.M)
    image, version = map(os.environ.get, ("ImageOS", "ImageVersion"))
    kind = digest(image, platform.machine(), cpu and cpu[0])
    software = digest(version, sys.version, sys.base_prefix)
    return f"{PREFIX}{kind[:8]}-{software[:8]}-"


def kind_of(key: str) -> str:
    """Empty for a key that is not ours."""
    found = re.fullmatch(rf"{PREFIX}([0-9a-f]{{8}})-[0-9a-f]{{8}}-[0-9a-f]{{40,}}", key)
    return found[1] if found else ""
