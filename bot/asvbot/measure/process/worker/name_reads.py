"""Notes who reads which names of the project's modules, even by a name that is computed."""

from __future__ import annotations

import inspect
import itertools
import re
import sys
from types import ModuleType
from typing import Any

from .file_keys import FileKeys

# These look at a module to list or describe it, and the case runs nothing that they find.
_ONLY_LOOKS = re.compile(r"/(_pytest|pluggy)/|/(dataclasses|typing|inspect|enum|warnings)\.py$")
_LISTS = re.compile(r"/(measure/process/worker|asv_runner)/")
_NEWEST_MODULES = 5


class NameReads:
    def __init__(self, keys: FileKeys) -> None:
        self._keys = keys
        self._modules: list[tuple[str, ModuleType]] = []
        self._reads: set[tuple[str, str, str, int]] = set()

    def watch(self, file: str) -> None:
        """The module that is about to run from that file."""
        key, reads = self._keys.of(file), self._reads

        class Watched(ModuleType):
            def __getattribute__(self, name: str) -> Any:
                frame = sys._getframe(1)
                code = frame.f_code
                if code.co_name != "_handle_fromlist":
                    line = 0 if code.co_flags & inspect.CO_OPTIMIZED else frame.f_lineno
                    reads.add((key, name, code.co_filename, line))
                return ModuleType.__getattribute__(self, name)

        for module in list(itertools.islice(reversed(sys.modules.values()), _NEWEST_MODULES)):
            if type(module) is ModuleType and vars(module).get("__file__") == file:
                module.__class__ = Watched
                self._modules.append((key, module))

    def stop(self) -> dict[str, Any]:
        found, hooked = list(self._reads), []
        for key, module in self._modules:
            if type(module).__module__ == __name__:
                module.__class__ = ModuleType
            classes = ((n, v) for n, v in list(vars(module).items()) if issubclass(type(v), type))
            hooked += [(key, name) for name, each in classes if self._runs_code_to_define(each)]
        reads = set()
        for key, name, file, line in found:
            if not (_ONLY_LOOKS.search(file) or (name == "__dict__" and _LISTS.search(file))):
                reader = self._keys.of(file)
                reads.add(
                    (key, name, reader, line)
                    if line and self._keys.is_own(reader)
                    else (key, name, "", 0)
                )
        return {"reads": list(reads), "hooked": hooked}

    def _runs_code_to_define(self, cls: type) -> bool:
        makers = [type(cls), *(b for b in cls.__mro__[1:] if "__init_subclass__" in vars(b))]
        modules = (sys.modules.get(each.__module__) for each in makers)
        files = (vars(each).get("__file__") or "<" for each in modules if each)
        return any(map(self._keys.of, files))
