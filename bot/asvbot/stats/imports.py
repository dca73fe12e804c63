"""Whether an import has grown, and through which module, from `python -X importtime`."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from asvbot.model import ImportCost, SideName

_LEAST_SECONDS = 0.01
# A growth of so many seconds is clear however long the import was.
_CLEAR_SECONDS, _USUAL_SHARE = 0.1, 0.1
_LEAST_PART, _MOST_NAMED = 0.2, 3


@dataclass(frozen=True)
class Module:
    # Without those that it imports.
    seconds: float
    imported_by: str


# One interpreter's modules, by name.
Imported = Mapping[str, Module]


@dataclass(frozen=True)
class Growth:
    """Each module counts with its least time, since noise only adds."""

    package: str
    runs: Mapping[SideName, Sequence[Imported]]
    # Python's own start, which shows how quick the machine was.
    starts: Mapping[SideName, Sequence[Imported]]

    def seconds(self, side: SideName) -> float:
        return sum(self._least[side].values())

    def exceeds(self, percent: float | None = None) -> tuple[bool, bool]:
        """As it was timed, and with the machine's drift taken out."""
        base, head = self.seconds("base"), self.seconds("head")
        usual = min(_CLEAR_SECONDS, _USUAL_SHARE * base)
        least = max(_LEAST_SECONDS, base * percent / 100 if percent else usual)
        return head - base > least, head - base * self._drift > least

    def brought_by(self) -> tuple[ImportCost, ...]:
        base, head = self._least["base"], self._least["head"]
        gains: dict[tuple[str, str], float] = defaultdict(float)
        for name, seconds in head.items():
            gains[self._owner(name)] += seconds - base.get(name, 0)
        ranked = sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_NAMED]
        least = min(gains[ranked[0]], _LEAST_PART * (self.seconds("head") - self.seconds("base")))
        return tuple(
            ImportCost(module=key[0], imported_by=key[1], seconds=round(gains[key], 4))
            for key in ranked
            if gains[key] >= least
        )

    def _owner(self, name: str) -> tuple[str, str]:
        """The outermost module above it that is new or another project's, with its importer."""
        modules, owner, seen = self.runs["head"][-1], (name, ""), set()
        while name in modules and name not in seen:
            seen.add(name)
            importer = modules[name].imported_by
            if not self._is_own(name):
                owner = name.partition(".")[0], importer
            elif name not in self._least["base"]:
                owner = name, importer
            name = importer
        return owner

    def _is_own(self, name: str) -> bool:
        return name.partition(".")[0] == self.package

    @cached_property
    def _least(self) -> dict[SideName, dict[str, float]]:
        return {side: _least_of(runs) for side, runs in self.runs.items()}

    @cached_property
    def _drift(self) -> float:
        base, head = ({**_least_of(self.starts[s]), **self._least[s]} for s in ("base", "head"))
        others = (name for name in base.keys() & head.keys() if not self._is_own(name))
        return statistics.median([head[n] / base[n] for n in others if base[n] > 0] or [1])


def _least_of(runs: Sequence[Imported]) -> dict[str, float]:
    return {name: min(run[name].seconds for run in runs if name in run) for name in runs[-1]}
