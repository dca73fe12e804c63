"""Profiles one case on both sides, in turns, and finds what gained the time."""

import ast
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from asvbot.measure.build.project import Project
from asvbot.measure.inspection.calls import with_logs
from asvbot.measure.process.worker.messages import EndProfile, Function, Profile, WarmUp
from asvbot.measure.process.worker.tracing import ends_with
from asvbot.measure.run import Run
from asvbot.measure.suite.matching import Candidate
from asvbot.measure.suite.reach import functions_in
from asvbot.model import SIDES, Frame, Side

_TURNS, _TURN_SECONDS, _MOST_SECONDS = 40, 0.01, 5
_MOST_HOTSPOTS, _MOST_FRAMES, _DEEPEST = 3, 300, 30

# A file as it is imported, and a name in it.
Name = tuple[str, str]


@dataclass
class _Side:
    own: dict[Name, float] = field(default_factory=lambda: defaultdict(float))
    total: dict[Name, float] = field(default_factory=lambda: defaultdict(float))
    callees: dict[Name, dict[Name, float]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )

    @classmethod
    def of(cls, entries: Sequence[Function]) -> "_Side":
        side = cls()
        for entry in entries:
            side.own[entry.name] += entry.own
            side.total[entry.name] += entry.total
            for callee, seconds in entry.callees:
                side.callees[entry.name][callee] += seconds
        return side

    def roots(self) -> dict[Name, float]:
        called = {c for name, callees in self.callees.items() for c in callees if c != name}
        return {name: seconds for name, seconds in self.total.items() if name not in called}

    def below(self, name: Name, seconds: float) -> dict[Name, float]:
        """cProfile keeps no stacks, so a function divides its time alike wherever it is called."""
        share = seconds / self.total[name] if self.total[name] else 0
        return {callee: share * each for callee, each in self.callees[name].items()}


def profile(candidate: Candidate, run: Run) -> tuple[tuple[Frame, ...], tuple[Frame, ...]]:
    """The hotspots and the flame graph. Raises what a worker does."""
    functions = _functions(candidate, run)
    base, head = (_Side.of(functions[side]) for side in SIDES)
    roots = base.roots(), head.roots()
    least = max(sum(side.values()) for side in roots) / 200
    flames = list(_flames(base, head, *roots, (), least))[:_MOST_FRAMES]
    return tuple(_hotspots(base, head, run.session.project)), tuple(flames)


def _functions(candidate: Candidate, run: Run) -> Mapping[Side, Sequence[Function]]:
    with with_logs(run.launchers).open(candidate.case.environment, run.deadline) as launcher:
        launcher.prepare([candidate.targets])
        with launcher.start(candidate.targets, random.Random()) as pair:
            pair.ask_in_turn(lambda _: WarmUp())
            ends_at = time.monotonic() + _MOST_SECONDS
            for _ in range(_TURNS):
                if time.monotonic() < ends_at:
                    pair.ask_in_turn(lambda _: Profile(_TURN_SECONDS))
            functions = pair.ask_both(lambda _: EndProfile())
    for fault in pair.faults.values():
        raise fault
    return functions


def _hotspots(base: _Side, head: _Side, project: Project) -> Iterator[Frame]:
    gains = {name: head.own[name] - base.own[name] for name in {*base.own, *head.own}}
    most = max(gains.values(), default=0)
    changed = project.repository.changed_paths(project.base.commit, project.head.commit)
    for name in sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_HOTSPOTS]:
        if gains[name] > most / 4:
            # Time gained in a library or a builtin is the doing of the changed code that calls it.
            callers = sorted(head.callees, key=lambda c: -head.callees[c].get(name, 0))
            suspects = [name, *(c for c in callers if name in head.callees[c])]
            places = (_place(each, changed, project) for each in suspects)
            path, lines = next(filter(None, places), ("", None))
            times = {"base": base.own[name], "head": head.own[name]}
            yield Frame(name=name[1], path=path, lines=lines, **times)


def _place(
    name: Name, changed: Sequence[str], project: Project
) -> tuple[str, tuple[int, int]] | None:
    git, commits = project.repository, (project.base.commit, project.head.commit)
    for path in (path for path in changed if name[0] and ends_with(path, name[0])):
        try:
            tree = ast.parse((git.read(project.head.commit, path) or "").removeprefix("\ufeff"))
        except (SyntaxError, ValueError, RecursionError):
            continue
        own = [f for f in functions_in(tree) if f.name == name[1].rpartition(".")[2]]
        lines = [
            line
            for line in git.changed_lines(*commits, path)
            if any(f.lineno <= line <= (f.end_lineno or f.lineno) for f in own)
        ]
        if lines:
            return path, (min(lines), max(lines))
    return None


def _flames(
    base: _Side,
    head: _Side,
    before: Mapping[Name, float],
    after: Mapping[Name, float],
    stack: tuple[Name, ...],
    least: float,
) -> Iterator[Frame]:
    for name in sorted({*before, *after} - set(stack)) if len(stack) < _DEEPEST else ():
        was, now = before.get(name, 0), after.get(name, 0)
        if max(was, now) > least:
            yield Frame(name=name[1], path=name[0], base=was, head=now, depth=len(stack))
            below = base.below(name, was), head.below(name, now)
            yield from _flames(base, head, *below, (*stack, name), least)
