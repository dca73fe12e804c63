"""Which combinations of parameters a filter asks for, found before any of them becomes a case."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.process.worker.messages import Entry
from asvbot.measure.suite.identity import Axes
from asvbot.model import BACKEND_PARAM, Case
from asvbot.names import Names, is_id, is_named

MOST_CASES = 200_000
# Their outputs are what the other backends' are checked against.
REFERENCES = ("numpy", "fallback")
_MOST_SEARCHED, _MOST_SUGGESTED = 2_000_000, 1000

# For each parameter, which of its values.
Positions = tuple[int, ...]


@dataclass(frozen=True)
class Filter:
    options: Options
    gpu_backends: Sequence[str]
    environment: str
    _found: dict[object, list[Positions]] = field(default_factory=dict)

    def require_within_limit(self, entries: Iterable[Entry]) -> None:
        counts = {entry.name: self._count(entry) for entry in entries}
        if (total := sum(counts.values())) > MOST_CASES:
            largest = max(counts, key=counts.__getitem__)
            raise AsvbotError(
                f"{total:,} cases are selected, and the limit is {MOST_CASES:,}. The largest "
                f"benchmark is {largest}, with {counts[largest]:,}. Select fewer with --bench."
            )

    def wanted(self, entry: Entry, axes: Axes) -> Iterator[Positions]:
        """With their references."""
        backends = backends_of(entry)
        references = [at for at, name in enumerate(backends) if name in REFERENCES]
        axis = entry.param_names.index(BACKEND_PARAM) if references else 0
        existing = set(entry.combinations or ())
        for positions in self._selected(entry, axes):
            others = ((*positions[:axis], at, *positions[axis + 1 :]) for at in references)
            yield from (each for each in (positions, *others) if not existing or each in existing)

    def _count(self, entry: Entry) -> int:
        whole = math.prod(map(len, self._ranges(entry)))
        if not (self.options.bench or self.options.cases):
            return whole
        if whole > _MOST_SEARCHED:
            return whole if self._may_match(entry) else 0
        return len(self._selected(entry, entry.params))

    def _selected(self, entry: Entry, axes: Axes) -> list[Positions]:
        key, ranges = (entry.name, entry.param_names, axes), self._ranges(entry)
        if key not in self._found and 0 < math.prod(map(len, ranges)) <= _MOST_SEARCHED:
            values = ([axis[at] for at in each] for axis, each in zip(axes, ranges, strict=True))
            both = zip(itertools.product(*ranges), itertools.product(*values), strict=True)
            self._found[key] = [at for at, texts in both if self._selects(entry, texts)]
        return self._found.get(key, [])

    def _selects(self, entry: Entry, texts: Sequence[str]) -> bool:
        params = dict(zip(entry.param_names, texts, strict=True))
        return self.options.selects_name(entry.name, params, self.environment)

    def _ranges(self, entry: Entry) -> list[Sequence[int]]:
        """What is left of each parameter after the filters on backends."""
        ranges: list[Sequence[int]] = [range(len(axis)) for axis in entry.params]
        allowed = [
            at
            for at, name in enumerate(backends_of(entry) or [""])
            if self.options.selects_backend(name, self.gpu_backends)
        ]
        if BACKEND_PARAM in entry.param_names and all(ranges):
            ranges[entry.param_names.index(BACKEND_PARAM)] = allowed
        return ranges if allowed else [()]

    def _may_match(self, entry: Entry) -> bool:
        """Of one that is too large to search: by its name, or with any one of its values."""
        first, function = [axis[0] for axis in entry.params], entry.name.rpartition(".")[2]
        tried = (
            [*first[:at], text, *first[at + 1 :]]
            for at, axis in enumerate(entry.params)
            for text in axis
        )
        patterns = (*self.options.bench, *self.options.cases)
        is_mentioned = any(re.search(rf"\b{re.escape(function)}\b", each) for each in patterns)
        return is_mentioned or any(self._selects(entry, texts) for texts in tried)


def require_case(wanted: str, entries: Sequence[Entry]) -> None:
    """A mistyped name among others would leave its case out, and the run could pass."""
    if is_id(wanted):
        return

    def cases_of(entry: Entry, most: int) -> Iterator[dict[str, str]]:
        for texts in itertools.islice(itertools.product(*entry.params), most):
            yield dict(zip(entry.param_names, texts, strict=True))

    named = [each for each in entries if is_named(wanted.partition("(")[0], each.name, {})]
    cases = ((each.name, params) for each in named for params in cases_of(each, _MOST_SEARCHED))
    if any(is_named(wanted, *case) for case in cases):
        return
    known = [Case(name=e.name, params=p) for e in named for p in cases_of(e, _MOST_SUGGESTED)]
    known = known or [Case(name=entry.name) for entry in entries]
    nearest = get_close_matches(wanted, {*map(Names(known).of, known)}, n=1, cutoff=0)
    raise UsageError(f"No case is named {wanted!r}. The nearest is {''.join(nearest)!r}.")


def backends_of(entry: Entry) -> list[str]:
    values = dict(zip(entry.param_names, entry.params, strict=True)).get(BACKEND_PARAM, ())
    return [text.strip("'\"") for text in values]
