"""Which cases a diff can affect. In any doubt, it affects them all."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Protocol

from asvbot.config.settings import Settings
from asvbot.measure.suite.matching import Candidate
from asvbot.project.commits import Project

Function = ast.FunctionDef | ast.AsyncFunctionDef

_NATIVE = (".c", ".cc", ".cpp", ".cu")
_REGISTRATION = re.compile(
    r"^\s*(?:NNVM_REGISTER_OP|MXNET_REGISTER_OP_PROPERTY|MXNET_OPERATOR_REGISTER_\w+)\(\s*_*(\w+)",
    re.MULTILINE,
)
_MOST_PATHS = 200


class Trace(Protocol):
    """The functions of the changed files that a case ran, and that its imports did."""

    @property
    def called(self) -> Collection[tuple[str, str]] | None: ...

    @property
    def at_import(self) -> Collection[tuple[str, str]]: ...


@dataclass
class Reach:
    # By path: the names of the functions whose bodies changed.
    functions: dict[str, set[str]] = field(default_factory=dict)
    # Each must match a case, or its path is as good as unmapped.
    patterns: list[re.Pattern[str]] = field(default_factory=list)
    # A model may use an operator that it is not named for, so a guess only sets the order.
    is_guess: bool = False

    def affected(
        self, candidates: Sequence[Candidate], traces: Mapping[Candidate, Trace], new: set[str]
    ) -> set[Candidate]:
        """`new` names the benchmarks that head adds or edits. `setup_cache` is not traced."""
        unseen = {c for c, trace in traces.items() if trace.called is None and self.functions}
        calls = {c: trace.called or () for c, trace in traces.items() if c not in unseen}
        found = {c for c in candidates if c not in calls or c.entry.cache_key or c.case.name in new}
        called = {item for each in calls.values() for item in each}
        at_import = {item for trace in traces.values() for item in trace.at_import}
        changed = {(path, name) for path, names in self.functions.items() for name in names}
        # One that is never seen to run may be compiled, as by Numba, or be called now and then.
        if changed - called or changed & at_import:
            return set(candidates)
        found |= {candidate for candidate, each in calls.items() if each}
        for pattern in self.patterns:
            found |= {c for c in candidates if pattern.search(c.case.label)} or set(candidates)
        return found


def reach_of(project: Project, settings: Settings) -> Reach | None:
    """None where the diff may affect every case."""
    paths = project.changed_paths
    if len(paths) > _MOST_PATHS:
        return None
    reach = Reach()
    for path in paths:
        ruled = [cases for files, cases in settings.paths.items() if fnmatchcase(path, files)]
        is_ignored = any(fnmatchcase(path, files) for files in settings.bot.ignore_paths)
        if ruled or is_ignored or project.is_in_suite(path):
            reach.patterns += ruled
            continue
        if not path.endswith((".py", *_NATIVE)):
            return None
        before, after = (project.repository.read(c, path) for c in project.commits.values())
        if path.endswith(".py") and before and after and (names := _changed_bodies(before, after)):
            reach.functions[path] = names
        elif path.endswith(_NATIVE) and (names := set(_REGISTRATION.findall(f"{before}\n{after}"))):
            reach.patterns.append(re.compile("|".join(sorted(names)), re.IGNORECASE))
            reach.is_guess = True
        else:
            return None
    return reach if reach.functions or reach.patterns else None


def _changed_bodies(before: str, after: str) -> set[str]:
    """Empty if anything else changed too: a constant can be read with no trace of its file."""
    try:
        (old_rest, old), (new_rest, new) = _split(before), _split(after)
    except (SyntaxError, ValueError, RecursionError):
        return set()
    if old_rest != new_rest:
        return set()
    return {name for (name, was), (_, now) in zip(old, new, strict=True) if was != now}


def _split(source: str) -> tuple[str, list[tuple[str, str]]]:
    """The module without its functions' bodies, and those bodies."""
    tree, bodies = ast.parse(source.removeprefix("\ufeff")), []
    pending: list[ast.AST] = [tree]
    while pending:
        if isinstance(node := pending.pop(), Function):
            bodies.append((node.name, ast.dump(node)))
            node.body = []
        else:
            pending += ast.iter_child_nodes(node)
    return ast.dump(tree), bodies
