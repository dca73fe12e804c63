"""Notes the environment variables that the suite or the project looks for in vain."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Dict

_GO_BETWEENS = ("os", "collections.abc", "_collections_abc", "posixpath", __name__)


class _Watched(Dict[bytes, bytes]):
    folder: str
    packages: Sequence[str]

    def __missing__(self, name: bytes) -> bytes:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") in _GO_BETWEENS:
            frame = frame.f_back
        reader = str(frame.f_globals.get("__name__")).partition(".")[0] if frame else ""
        if reader in self.packages and name.replace(b"_", b"").isalnum():
            with contextlib.suppress(OSError):
                os.makedirs(os.path.join(self.folder, name.decode()))
        raise KeyError(name)


def watch(folder: str, packages: Sequence[str]) -> None:
    """Each gets a folder of its name there, which outlasts whichever fork has made it."""
    watched = _Watched(os.environb)
    watched.folder, watched.packages = folder, packages
    _use(watched)


def is_noting(frame: FrameType | None) -> bool:
    """Whether the folder that is being made there is ours, and not the case's."""
    while frame and frame.f_globals is not globals():
        frame = frame.f_back
    return frame is not None


def stop() -> None:
    """Before any call is timed."""
    if isinstance(getattr(os.environ, "_data", None), _Watched):
        _use(dict(os.environb))


def _use(variables: dict[bytes, bytes]) -> None:
    vars(os.environ)["_data"] = vars(os.environb)["_data"] = variables
