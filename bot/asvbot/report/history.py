"""The base branch over time, in the terminal and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from asvbot.judge.acceptances import digest
from asvbot.report import figures, templating
from asvbot.report.escaping import one_line
from asvbot.report.pages import page
from asvbot.stats.changes import Change, can_tell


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

    @property
    def steps(self) -> list[Step]:
        where = self.label, self.name, self.machine, self.environment
        return [
            Step(
                *where,
                each,
                figures.change(each.ratio),
                figures.quantity(each.before, self.unit),
                figures.quantity(each.after, self.unit),
                self.commits[each.good],
                self.commits[each.bad],
            )
            for each in self.changes
        ]


@dataclass(frozen=True)
class History:
    branch: str
    series: Sequence[Series]

    @cached_property
    def steps(self) -> list[Step]:
        """The largest first."""
        steps = (step for series in self.series for step in series.steps)
        return sorted(steps, key=lambda step: -step.change.magnitude)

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
            "series": [_plotted(each, say) for each in sorted(self.series, key=_rank)],
        }
        return page("history.html.j2", data, history=self)


def _rank(series: Series) -> float:
    """By its largest lasting change."""
    lasting = (each.magnitude for each in series.changes if not each.is_undone)
    return -max(lasting, default=0 if series.changes else -1)


def _plotted(series: Series, say: Any) -> dict[str, Any]:
    size, symbol = figures.scale(series.values[-1], series.unit)
    steps = sorted(series.steps, key=lambda step: (step.change.is_undone, -step.change.magnitude))
    return {
        "id": digest(series.machine, series.environment, series.label),
        "name": series.name,
        "label": series.label,
        "where": f"{series.machine}, {series.environment}",
        "latest": figures.quantity(series.values[-1], series.unit),
        "last": series.values[-1],
        "unit": [series.unit, symbol],
        "commits": [each.position for each in series.commits],
        "values": [float(f"{value / size:.5g}") for value in series.values],
        "steps": [
            {
                "kind": say.kind(step),
                "size": step.size,
                "said": say.step(step, one_line),
                "at": [step.change.good, step.change.bad],
                "levels": [step.change.before / size, step.change.after / size],
            }
            for step in steps
        ],
    }
