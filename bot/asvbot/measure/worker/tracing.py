"""Which Python files a case executes, and which functions run while modules are imported."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Iterator


@functools.lru_cache(maxsize=None)
def module_path(file: str) -> str:
    """A file as it is imported, which is how its path in the repository ends."""
    roots = [root for root in sys.path if root and file.startswith(os.path.join(root, ""))]
    return os.path.relpath(file, max(roots, key=len)) if roots else file


@contextlib.contextmanager
def tracing(facts: dict[str, Any]) -> Iterator[None]:
    called: set[tuple[str, str]] = set()
    at_import: set[tuple[str, str]] = set()
    importing = 0

    def note(frame: FrameType, event: str, _argument: object) -> None:
        nonlocal importing
        code: CodeType = frame.f_code
        if code.co_name == "<module>":
            importing += (event == "call") - (event == "return")
        elif event == "call":
            (at_import if importing else called).add((code.co_filename, code.co_name))

    threading.setprofile(note)
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
        facts["files"] = sorted({module_path(file) for file, _ in list(called)})
        facts["at_import"] = sorted({(module_path(file), name) for file, name in list(at_import)})
