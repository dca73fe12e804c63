"""Follows changed constants, signatures and classes to the code that uses them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from asvbot.model import SideName
from asvbot.plan.differences import Differences
from asvbot.plan.outline import Function, Outline, Statement
from asvbot.plan.syntax import READS_NAMES
from asvbot.plan.trace import Trace


class ChangedNames:
    """As one process has them. A name that is defined from a changed one has changed too."""

    def __init__(self, differences: Differences, side: SideName, trace: Trace) -> None:
        self._differences, self._side, self._trace = differences, side, trace
        self._modules = sorted(key for key in trace.modules if key.startswith(differences.own))
        self._names: dict[str, set[str]] = defaultdict(set)
        self._attributes = set(differences.one_sided_packages)

    def uses(self) -> Iterator[str]:
        """Each one that may matter to the case, in words."""
        for key in self._modules:
            edit = self._differences.edit(key)
            yield from self._change(key, edit.statements if edit else ())
        known = 0
        while known < (known := len(self._attributes) + sum(map(len, self._names.values()))):
            yield from self._follow_reads()
            for key in self._modules:
                yield from self._change(key, self._statements_using_changes(key))
        for key in filter(self._may_use_changes, self._modules):
            if not self._outline(key):
                yield f"it imports {key}, which this Python cannot parse"
        for key, name in self._trace.hooked:
            if name in self._names.get(key, ()):
                yield f"defining the class {name} in {key} runs code"
        for run in (self._trace.entered, self._trace.inspected):
            for key, lines in run.items():
                if self._may_use_changes(key) and (outline := self._outline(key)):
                    yield from self._uses_in(key, outline.functions_at(lines))

    def all(self) -> set[str]:
        """Once `uses` has been gone through."""
        return set().union(*self._names.values())

    def _change(self, key: str, statements: Iterable[Statement]) -> Iterator[str]:
        for statement in statements:
            if not statement.is_inert:
                yield f"it imports {key}, whose line {statement.lines.start} may act otherwise"
            self._names[key] |= statement.binds
            self._attributes |= statement.attributes

    def _follow_reads(self) -> Iterator[str]:
        for key, name, reader, line in self._trace.reads:
            changed = self._names.get(key, set())
            if not (read := changed if name == "__dict__" else changed & {name}):
                continue
            outline = self._differences.outline(self._side, reader) if line else None
            there = [each for each in (outline.statements if outline else ()) if line in each.lines]
            if any("*" in each.words for each in there):
                self._names[reader] |= read
            elif there:
                yield from self._change(reader, [s for s in there if name in s.words] or there)
            else:
                yield f"it reads {min(read)} of {key}"

    def _statements_using_changes(self, key: str) -> list[Statement]:
        names = self._names.get(key, set())
        outline = self._outline(key) if self._may_use_changes(key) else None
        return [
            each
            for each in (outline.statements if outline else ())
            if each.names & names
            or each.words & self._attributes
            or (names and each.names & READS_NAMES)
        ]

    def _uses_in(self, key: str, functions: Iterable[Function]) -> Iterator[str]:
        names = self._names.get(key, set())
        for function in functions:
            used = function.names & names | function.words & self._attributes
            used |= names & {function.name.partition(".")[0]} if "." in function.name else set()
            used |= names if function.names & (READS_NAMES - {"locals", "vars"}) else set()
            if used:
                yield f"it runs {function.name} in {key}, which uses {min(used)}"

    def _may_use_changes(self, key: str) -> bool:
        """Quicker than parsing."""
        content = self._differences.content(self._side, key) if self._attributes else b""
        return bool(self._names.get(key)) or any(
            each.encode() in content for each in self._attributes
        )

    def _outline(self, key: str) -> Outline | None:
        return self._differences.outline(self._side, key)
