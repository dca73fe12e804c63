"""Whether a case ran anything that differs between the sides. In doubt, it did."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from asvbot.model import SIDES, SideName
from asvbot.plan.descriptions import descriptions_read
from asvbot.plan.differences import Differences
from asvbot.plan.machine_code import Code
from asvbot.plan.names import ChangedNames
from asvbot.plan.trace import Trace

_COMPILER = re.compile(r"/lib(nvrtc|hiprtc|clang|Cling|tcc|OpenCL)[^/]*$")

# For each side: the case's own process, and that of its `setup_cache` if it has one.
Traces = Mapping[SideName, Sequence[Trace]]


@dataclass(frozen=True)
class Reach:
    # Empty if nothing that differs reaches the case.
    reason: str
    # It runs the same machine code on both sides, at other addresses.
    has_moved: bool = False


UNTRACED = Reach("it was not traced")


def reach_of(differences: Differences, traces: Traces) -> Reach:
    base, head = (traces.get(side, ()) for side in SIDES)
    if not base or len(base) != len(head):
        return UNTRACED
    pairs = [dict(zip(SIDES, both, strict=True)) for both in zip(base, head, strict=True)]
    reason = next((each for pair in pairs for each in _reasons(differences, pair)), "")
    return Reach(reason, not reason and _has_only_moved(differences, pairs[0]))


def _reasons(differences: Differences, pair: Mapping[SideName, Trace]) -> Iterator[str]:
    for side, trace in pair.items():
        if trace.unfollowed and differences.has_any:
            yield trace.unfollowed
        yield from _files(differences, trace)
        yield from _functions(differences, side, trace)
    yield from _one_sided(differences, pair)
    for side, trace in pair.items():
        names = ChangedNames(differences, side, trace)
        yield from names.uses()
        yield from _later_calls(differences, side, trace, names.all())
        yield from _read_by_native_code(differences, side, trace, names.all())
        yield from descriptions_read(differences, side, trace)
    yield from _libraries(differences, pair)


def _files(differences: Differences, trace: Trace) -> Iterator[str]:
    yield from (f"it opens {key}" for key in trace.opened if differences.differs(key))
    for key in trace.modules:
        # Calls are followed only where some edit was known of.
        if (edit := differences.edit(key)) is None or (edit and not differences.has_python):
            yield f"it imports {key}"
    for package, file in differences.data.items():
        if any(key.startswith(package) for key in (*trace.modules, *trace.libraries)):
            yield f"it imports the package that holds {file}"


def _functions(differences: Differences, side: SideName, trace: Trace) -> Iterator[str]:
    for key, lines in trace.entered.items():
        if (edit := differences.edit(key)) and (outline := differences.outline(side, key)):
            names = edit.functions & {each.name for each in outline.functions_at(lines)}
            yield from (f"it runs {name} in {key}" for name in sorted(names))
    # A compiler or a parser generator also goes by hints and docstrings.
    for key, lines in trace.inspected.items():
        base, head = (differences.differs(key) and differences.outline(s, key) for s in SIDES)
        if base and head:
            own, other = (base, head) if side == "base" else (head, base)
            for function in own.functions_at(lines):
                twins = (each for each in other.functions if each.name == function.name)
                if ast.dump(function.node) not in (ast.dump(each.node) for each in twins):
                    yield f"it may compile {function.name} in {key}"


def _one_sided(differences: Differences, pair: Mapping[SideName, Trace]) -> Iterator[str]:
    def has_effect(side: SideName, key: str) -> bool:
        outline = key.startswith(differences.own) and differences.outline(side, key)
        return not (outline and all(each.is_inert for each in outline.statements))

    common = set(pair["base"].modules) & set(pair["head"].modules)
    for side, trace in pair.items():
        own = (key for key in trace.modules if key not in common)
        yield from (f"only {side} imports {key}" for key in own if has_effect(side, key))
    base, head = ([key for key in pair[side].modules if key in common] for side in SIDES)
    moved = {key for both in zip(base, head, strict=True) if len(set(both)) > 1 for key in both}
    if moved:
        effective = {key for key in moved if has_effect("head", key)}
        base, head = ([key for key in each if key in effective] for each in (base, head))
        yield from (
            f"the sides import {a} and {b} in another order"
            for a, b in zip(base, head, strict=True)
            if a != b
        )

    def entered(side: SideName, key: str) -> object:
        lines = pair[side].entered.get(key, frozenset())
        is_alike = differences.content("base", key) == differences.content("head", key)
        outline = None if is_alike else differences.outline(side, key)
        return {each.name for each in outline.functions_at(lines)} if outline else lines

    for key in {*pair["base"].entered, *pair["head"].entered}:
        if entered("base", key) != entered("head", key):
            yield f"the sides run different functions of {key}"


def _later_calls(
    differences: Differences, side: SideName, trace: Trace, names: set[str]
) -> Iterator[str]:
    """A branch that the traced calls did not take may use a changed function or name."""
    edits = filter(None, map(differences.edit, trace.modules))
    functions = {name.rpartition(".")[2] for edit in edits for name in edit.functions}
    functions = {name for name in functions if not name.endswith("__")}
    for key, lines in trace.called.items():
        content = differences.content(side, key)
        may_use = any(name.encode() in content for name in functions | names)
        outline = may_use and differences.outline(side, key)
        for function in outline.functions_at(lines) if outline else ():
            for name in sorted(function.names & functions | function.words & (functions | names)):
                yield f"it runs {function.name} in {key}, which may use {name}"


def _read_by_native_code(
    differences: Differences, side: SideName, trace: Trace, names: set[str]
) -> Iterator[str]:
    """It can look a name up in a module's dict, which leaves no trace."""
    for key in (key for key in trace.libraries if names and key.startswith(differences.own)):
        content = differences.content(side, key)
        yield from (f"{key} may read {n}" for n in sorted(names) if b"%b\0" % n.encode() in content)


def _libraries(differences: Differences, pair: Mapping[SideName, Trace]) -> Iterator[str]:
    for key in sorted({*pair["base"].libraries, *pair["head"].libraries}):
        is_one_sided = any(key not in trace.libraries for trace in pair.values())
        # The standard library brings some of the system's with it.
        if is_one_sided and not key.startswith(("other/usr/lib", "other/lib", "env/lib/lib")):
            yield f"only one side loads {key}"
        elif _COMPILER.search(key) and differences.has_native_source:
            yield f"it loads {key}, which may compile a changed source file"
        elif differences.differs(key):
            base, head = (_code(differences, side, pair[side], key) for side in SIDES)
            if not (base and head and base.is_kept_in(head)):
                yield f"it loads {key}"


def _code(differences: Differences, side: SideName, trace: Trace, key: str) -> Code | None:
    ran = trace.libraries.get(key)
    reader = None if ran is None else differences.machine_code(side, key)
    return reader.code_of(ran or ()) if reader else None


def _has_only_moved(differences: Differences, pair: Mapping[SideName, Trace]) -> bool:
    """Any edit to an imported module is a likelier cause than the layout."""
    base, head = (pair[side].libraries for side in SIDES)
    has_moved = any(differences.differs(key) and base.get(key) != head[key] for key in head)
    return has_moved and not any(differences.edit(key) for t in pair.values() for key in t.modules)
