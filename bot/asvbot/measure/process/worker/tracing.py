"""Which Python functions a case calls, and which run while modules are imported."""

from __future__ import annotations

import functools
import os
import resource
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from . import holdings


@functools.lru_cache(maxsize=None)
def module_path(file: str) -> str:
    """A file as it is imported, which is how its path in the repository ends."""
    roots = [root for root in sys.path if root and file.startswith(os.path.join(root, ""))]
    return os.path.relpath(file, max(roots, key=len)) if roots else file


def ends_with(path: str, imported: str) -> bool:
    return f"/{path}".endswith(f"/{imported}")


class Tracer:
    def __init__(self, paths: list[str]) -> None:
        self._paths = paths
        self._called: set[tuple[str, str]] = set()
        self._at_import: set[tuple[str, str]] = set()
        self._importing = 0
        threading.setprofile(self._note)
        sys.setprofile(self._note)

    def _note(self, frame: FrameType, event: str, _argument: object) -> None:
        code: CodeType = frame.f_code
        if code.co_name == "<module>":
            self._importing += (event == "call") - (event == "return")
        elif event == "call":
            noted = self._at_import if self._importing else self._called
            noted.add((code.co_filename, code.co_name))

    def stop(self) -> dict[str, Any]:
        """By their paths in the repository. `called` is None if some code may have run unseen."""
        is_whole = sys.getprofile() == self._note and not _has_had_children()
        sys.setprofile(None)
        threading.setprofile(None)

        def in_repository(functions: set[tuple[str, str]]) -> list[tuple[str, str]]:
            return [(path, name) for file, name in list(functions) for path in paths_of(file)]

        @functools.lru_cache(maxsize=None)
        def paths_of(file: str) -> list[str]:
            return [path for path in self._paths if ends_with(path, module_path(file))]

        called = in_repository(self._called) if is_whole else None
        return {"called": called, "at_import": in_repository(self._at_import)}


def _has_had_children() -> bool:
    return holdings.has_children() or resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
