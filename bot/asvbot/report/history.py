"""The base branch over time, in the terminal and as a page."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from asvbot.names import digest
from asvbot.report import figures, templating
from asvbot.report.escaping import one_line
from asvbot.report.pages import page
from asvbot.stats.changes import Change, can_tell

_KINDS = ("worse", "better", "undone")


@dataclass(frozen=True, slots=True)
class Commit:
    commit: str
    day: str
    subject: str
    # Along the branch.
    position: int


@dataclass(frozen=True)
class Step:
    """A step or a drift, as templates are given it."""

    label: str
    name: str
    machine: str
    environment: str
    change: Change
    size: str
    before: str
    after: str
    good: Commit
    bad: Commit
    # Empty unless a part of it has since been undone.
    left: str
    # The newest result is back where the series was, but may be an outlier.
    may_be_undone: bool

    @property
    def kind(self) -> str:
        return "undone" if self.change.is_undone else "worse" if self.change.is_worse else "better"


@dataclass(frozen=True)
class Series:
    label: str
    name: str
    machine: str
    environment: str
    unit: str
    commits: Sequence[Commit]
    values: Sequence[float]
    changes: Sequence[Change]
    # The newest result's ratio to those before it, if it stands out.
    jump: float | None = None

    @property
    def steps(self) -> list[Step]:
        where = self.label, self.name, self.machine, self.environment
        return [
            Step(
                *where,
                each,
                figures.change(each.ratio, self.unit),
                figures.quantity(each.before, self.unit),
                figures.quantity(each.after, self.unit),
                self.commits[each.good],
                self.commits[each.bad],
                figures.change(each.left, self.unit) * _is_partly_undone(each),
                bool(self.jump) and (self.values[-1] <= each.before) == (each.ratio > 1),
            )
            for each in self.changes
        ]


@dataclass(frozen=True)
class History:
    branch: str
    series: Sequence[Series]
    # Every commit of the branch, oldest first.
    commits: Sequence[str] = ()

    @cached_property
    def groups(self) -> list[list[Step]]:
        """The steps of one kind that share a range of commits, each list with its largest first."""
        steps = (step for series in self.series for step in series.steps)
        groups = defaultdict(list)
        for step in sorted(steps, key=lambda step: -step.change.magnitude):
            groups[step.kind, step.change.is_drift, step.good, step.bad].append(step)
        return sorted(groups.values(), key=lambda group: _KINDS.index(group[0].kind))

    @property
    def counts(self) -> dict[str, int]:
        lasting = [{c.is_worse for c in each.changes if not c.is_undone} for each in self.series]
        return {
            "worse": sum(True in kinds for kinds in lasting),
            "better": sum(False in kinds for kinds in lasting),
            "untold": sum(not can_tell(each.values) for each in self.series),
        }

    def text(self) -> str:
        return templating.environment().get_template("history.txt.j2").render(history=self)

    def page(self) -> str:
        say = templating.macros("history_phrases.j2")
        commits = {c.position: c for series in self.series for c in series.commits}
        data = {
            "commits": {at: [c.commit[:10], c.day, c.subject] for at, c in commits.items()},
            "hashes": dict(enumerate(self.commits[min(commits) : max(commits) + 1], min(commits))),
            "series": [_plotted(each, say) for each in self.series],
            "groups": [
                {
                    "kind": group[0].kind,
                    "said": say.group(group, one_line),
                    "steps": [[_id(step), step.size] for step in group],
                }
                for group in self.groups
            ],
        }
        return page("history.html.j2", data, history=self)


def _is_partly_undone(change: Change) -> bool:
    return not change.is_undone and change.magnitude < 0.8 * abs(math.log(change.ratio))


def _id(of: Series | Step) -> str:
    return digest(of.machine, of.environment, of.label)


def _plotted(series: Series, say: Any) -> dict[str, Any]:
    values, unit = series.values, series.unit
    size, symbol = figures.scale(values[-1], unit)
    steps = sorted(series.steps, key=lambda step: (step.change.is_undone, -step.change.magnitude))
    is_short = min(values) > 0 and not can_tell(values)
    ratio = values[-1] / values[0] if is_short and values[1:] else series.jump
    return {
        "id": _id(series),
        "name": series.name,
        "label": series.label,
        "where": f"{series.machine}, {series.environment}",
        "latest": figures.quantity(values[-1], unit),
        "last": values[-1],
        "unit": [unit, symbol],
        "commits": [each.position for each in series.commits],
        "values": [figures.plotted(value / size, unit) for value in values],
        "note": say.note(series, can_tell(values), ratio and figures.change(ratio, unit)),
        "steps": [
            {
                "kind": step.kind,
                "size": step.size,
                "magnitude": step.change.magnitude,
                "said": say.step(step, one_line),
                "at": [step.change.good, step.change.bad],
                "levels": [step.change.before / size, step.change.after / size],
            }
            for step in steps
        ],
    }
