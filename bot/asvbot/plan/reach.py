"""Whether a case ran anything that differs between the sides. In doubt, it did."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from asvbot.model import SIDES, SideName
from asvbot.plan.differences import Differences
from asvbot.plan.names import ChangedNames
from asvbot.plan.trace import Trace

_COMPILER = re.compile(r"/lib(nvrtc|hiprtc|clang|Cling|tcc|OpenCL)[^/]*$")

# For each side: the case's own process, and that of its `setup_cache` if it has one.
Traces = Mapping[SideName, Sequence[Trace]]


@dataclass(frozen=True)
class Reach:
    # Empty if nothing that differs reaches the case.
    reason: str
    # It runs the same machine code on both sides, from a library that differs.
    has_moved: bool = False


UNTRACED = Reach("it was not traced")


def reach_of(differences: Differences, traces: Traces) -> Reach:
    base, head = (traces.get(side, ()) for side in SIDES)
    if not base or len(base) != len(head):
        return UNTRACED
    pairs = [dict(zip(SIDES, both, strict=True)) for both in zip(base, head, strict=True)]
    reason = next((each for pair in pairs for each in _reasons(differences, pair)), "")
    libraries = (key for pair in pairs for key in pair["head"].libraries)
    return Reach(reason, not reason and any(map(differences.differs, libraries)))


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
    for side, other in (SIDES, reversed(SIDES)):
        for key in pair[side].modules - pair[other].modules:
            outline = key.startswith(differences.own) and differences.outline(side, key)
            if not (outline and all(each.is_inert for each in outline.statements)):
                yield f"only {side} imports {key}"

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


def _libraries(differences: Differences, pair: Mapping[SideName, Trace]) -> Iterator[str]:
    for key in sorted({*pair["base"].libraries, *pair["head"].libraries}):
        is_one_sided = any(key not in trace.libraries for trace in pair.values())
        # The standard library brings some of the system's with it.
        if is_one_sided and not key.startswith(("other/usr/lib", "other/lib", "env/lib/lib")):
            yield f"only one side loads {key}"
        elif _COMPILER.search(key) and differences.has_native_source:
            yield f"it loads {key}, which may compile a changed source file"
        elif differences.differs(key):
            ran = [
                reader.code_of(addresses)
                for side, trace in pair.items()
                if (addresses := trace.libraries.get(key)) is not None
                if (reader := differences.machine_code(side, key))
            ]
            if len(ran) < len(SIDES) or ran[0] is None or ran[0] != ran[1]:
                yield f"it loads {key}"
