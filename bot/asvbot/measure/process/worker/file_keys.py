"""Names a file as `plan.Differences` does, which is alike on both sides."""

from __future__ import annotations

import functools
import os
import re

from .source import MACHINERY

_STANDARD_LIBRARY = re.compile(
    re.escape(os.path.dirname(os.path.realpath(os.__file__))) + "/(?!(site|dist)-packages/)"
)
_WORKER = os.path.dirname(__file__)


class FileKeys:
    def __init__(self, roots: dict[str, str], own: list[str]) -> None:
        self._roots = sorted(roots.items(), key=lambda root: -len(root[0]))
        self._own = tuple(own)
        self._real_folder = functools.lru_cache(maxsize=None)(os.path.realpath)
        self.of = functools.lru_cache(maxsize=None)(self._key_of)

    def is_own(self, key: str) -> bool:
        """Whether it is the project's or the suite's."""
        return key.startswith(self._own)

    def may_differ(self, key: str) -> bool:
        return bool(key) and not key.startswith("other/")

    def is_a_librarys(self, file: str) -> bool:
        """As opposed to Python's own, or that of what runs the suite."""
        return bool(self.of(file)) and not MACHINERY.search(file)

    def is_the_workers(self, file: str) -> bool:
        return file.startswith(_WORKER)

    def _key_of(self, file: str) -> str:
        """Empty for the standard library, and for what is no file."""
        if file.startswith("<") or "\0" in file or "/__pycache__/" in file:
            return ""
        folder, name = os.path.split(file)
        is_link = os.path.islink(file)
        path = os.path.realpath(file) if is_link else os.path.join(self._real_folder(folder), name)
        if _STANDARD_LIBRARY.match(path):
            return ""
        for root, prefix in self._roots:
            if path.startswith(f"{root}/"):
                return prefix and prefix + path[len(root) :]
        return f"other{path}"
