"""Which Python files a case executes, and which functions run while modules are imported."""

from __future__ import annotations

import functools
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any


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
        self._called: set[str] = set()
        self._at_import: set[tuple[str, str]] = set()
        self._importing = 0
        threading.setprofile(self._note)
        sys.setprofile(self._note)

    def _note(self, frame: FrameType, event: str, _argument: object) -> None:
        code: CodeType = frame.f_code
        if code.co_name == "<module>":
            self._importing += (event == "call") - (event == "return")
        elif event == "call" and self._importing:
            self._at_import.add((code.co_filename, code.co_name))
        elif event == "call":
            self._called.add(code.co_filename)

    def stop(self) -> dict[str, Any]:
        """By their paths in the repository."""
        sys.setprofile(None)
        threading.setprofile(None)
        called, at_import = list(self._called), list(self._at_import)
        paths = {
            file: [path for path in self._paths if ends_with(path, module_path(file))]
            for file in {*called, *(file for file, _ in at_import)}
        }
        return {
            "files": [path for file in called for path in paths[file]],
            "at_import": [(path, name) for file, name in at_import for path in paths[file]],
        }
