"""Tells whose function a sampled call is in, and whether head has changed it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, takewhile
from pathlib import PurePosixPath

from asvbot.explain.attribution import Function, Role, Stack
from asvbot.explain.sources import NATIVE, Definition, definitions, short_name, without_arguments
from asvbot.measure.process.worker.messages import Call
from asvbot.model import SIDES, SideName, storable
from asvbot.project.commits import Project

# Python's own machinery, the C library, and ours.
_GLUE_FILES = re.compile(
    r"(^|/)(lib(c|ffi|pthread|python[\d.]*)[.-].*so.*|ld-.*so.*|_ctypes\b.*|python[\d.]*)$"
    r"|/(Modules|Objects|Python|Include)/|^(timeit|threading)\.py$|^(concurrent|asyncio)/"
    r"|asv_runner/|/process/worker/|^[<\[]|^\??$"
)
_UNNAMED = re.compile(r"0x[0-9a-f]+$|\[unknown\]")
_LIBRARY = re.compile(r"\.so(\.|$)")
_MOST_NATIVE_FILES = 100


class Functions:
    """Of one project's base and head."""

    def __init__(self, project: Project) -> None:
        self._project, self._git = project, project.repository
        self._files = {side: self._git.files(project.commits[side]) for side in SIDES}
        self._by_file_name: dict[str, set[str]] = defaultdict(set)
        for path in {*self._files["base"], *self._files["head"]}:
            if path.endswith((".py", *NATIVE)) and not project.is_in_suite(path):
                self._by_file_name[PurePosixPath(path).name].add(path)
        self._definitions = cache(self._read)
        self._function = cache(self._identify)
        self._changed = cache(self._changed_names)
        self._changed_natives = cache(self._find_changed_natives)

    def stack(self, side: SideName, calls: Iterable[Call]) -> Stack:
        """Without glue, and with a function that calls itself only once."""
        functions = filter(None, (self._function(side, call) for call in calls))
        return tuple(function for function, _ in groupby(functions))

    def changed(
        self, functions: Iterable[Function], ranges: Sequence[tuple[str, str]]
    ) -> set[Function]:
        """Those that differ between base and head; and if there are ranges, in one of them too."""
        whole = self._project.base.commit, self._project.head.commit
        return {
            each
            for each in functions
            if each.path
            and each.name in self._changed(*whole, each.path)
            and any(each.name in self._changed(*span, each.path) for span in ranges or [whole])
        }

    def changed_lines(self, function: Function) -> tuple[int, int] | None:
        """The first and the last, as head numbers them."""
        base, head = self._project.base.commit, self._project.head.commit
        own = [d for d in self._definitions(head, function.path) if d.name == function.name]
        changed = self._git.changed_lines(base, head, function.path)
        lines = [line for line in changed if any(d.first <= line <= d.last for d in own)]
        lines = lines or [line for line in changed if any(line in d.constants for d in own)]
        return (min(lines), max(lines)) if lines else None

    def _identify(self, side: SideName, call: Call) -> Function | None:
        name, file, line = storable(call[0]), storable(call[1]), call[2]
        short, commit = short_name(name), self._project.commits[side]
        for path in self._paths(side, file):
            around = [d for d in self._definitions(commit, path) if d.first <= line <= d.last]
            # A generator expression or a lambda belongs to the function that holds it.
            if own := [
                d
                for d in around
                if short.startswith("<") or not short or short_name(d.name) == short
            ]:
                return Function(max(own, key=lambda d: d.first).name, path, Role.PROJECT)
        if _GLUE_FILES.search(file):
            return Function(name, "", Role.UNNAMED) if not file and name else None
        if _UNNAMED.match(name):
            return Function(PurePosixPath(file).name, "", Role.UNNAMED)
        # Built without debugging information, it has a name alone.
        if _LIBRARY.search(file) and (known := self._changed_natives().get(short)):
            return known
        return Function(without_arguments(name)) if short and not short.startswith("<") else None

    def _paths(self, side: SideName, file: str) -> list[str]:
        """Where the file may be in the repository, the likeliest first."""
        paths = self._by_file_name.get(PurePosixPath(file).name, set()) & self._files[side].keys()
        if not file.endswith(".py"):
            return sorted(paths, key=lambda path: (-_common_ending(path, file), path))
        # The standard library's `random.py` is not the project's `package/random.py`.
        roots = {path: path.removesuffix(file) for path in paths if f"/{path}".endswith(f"/{file}")}
        return sorted(
            (
                p
                for p, root in roots.items()
                if not root or f"{root}__init__.py" not in self._files[side]
            ),
            key=len,
        )

    def _find_changed_natives(self) -> dict[str, Function]:
        commits = self._project.base.commit, self._project.head.commit
        paths = [path for path in self._git.changed_paths(*commits) if path.endswith(NATIVE)]
        return {
            short_name(name): Function(name, path, Role.PROJECT)
            for path in paths[:_MOST_NATIVE_FILES]
            for name in sorted(self._changed(*commits, path))
        }

    def _changed_names(self, before: str, after: str, path: str) -> set[str]:
        old, new = ({(d.name, d.code) for d in self._definitions(c, path)} for c in (before, after))
        return {name for name, _ in old ^ new}

    def _read(self, commit: str, path: str) -> list[Definition]:
        return definitions(path, self._git.read(commit, path) or "")


def _common_ending(one: str, other: str) -> int:
    parts = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda both: both[0] == both[1], parts)))
