"""Matches up the cases that each side has, and settles those with nothing to compare."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from asvbot.errors import AsvbotError
from asvbot.measure.process import Fault
from asvbot.model import Benchmark, Case, Frozen, Side, Verdict

MOST_CASES = 200_000


class Entry(Frozen):
    """A benchmark, and how a worker finds and runs it."""

    benchmark: Benchmark
    location: tuple[str, str | None, str]
    import_seconds: float
    timed: bool
    inspectable: bool
    timeout: float | None
    cache_key: str | None
    cache_timeout: float | None
    higher_is_better: bool | None


@dataclass(frozen=True)
class Target:
    entry: Entry
    index: int


CaseKey = tuple[str, tuple[tuple[str, str], ...]]


class Listing(Frozen):
    """What one suite holds when imported against one build."""

    benchmarks: tuple[Entry, ...] = ()
    # Module name to traceback. The suite's own `__init__` has the empty name.
    errors: Mapping[str, str] = {}

    @cached_property
    def targets(self) -> dict[CaseKey, Target]:
        count = sum(math.prod(map(len, entry.benchmark.params)) for entry in self.benchmarks)
        if count > MOST_CASES:
            raise AsvbotError(f"The suite has {count:,} cases. The limit is {MOST_CASES:,}.")
        return {
            (benchmark.name, tuple(zip(benchmark.param_names, values, strict=True))): Target(
                entry, i
            )
            for entry in self.benchmarks
            for benchmark in [entry.benchmark]
            for i, values in enumerate(itertools.product(*benchmark.params))
        }

    def import_error(self, name: str) -> str | None:
        """Why the module of the benchmark `name` did not import, if it did not."""
        for module, error in self.errors.items():
            if not module or name.startswith(f"{module}."):
                return error
        return None


@dataclass(frozen=True)
class Candidate:
    """A case before it is measured."""

    case: Case
    targets: Mapping[Side, Target] = field(default_factory=dict)
    # Set when base cannot even list the case.
    base_fault: Fault | None = None
    # What it means if the case raises on base and runs on head.
    if_only_base_fails: Verdict = Verdict.FIXED


@dataclass(frozen=True)
class Suites:
    """Head's suite on each side, and base's own suite on base."""

    base: Listing
    head: Listing
    former: Listing

    def edited(self) -> set[str]:
        def source(entry: Entry) -> tuple[str, str]:
            return entry.benchmark.version, entry.benchmark.code

        before = {entry.benchmark.name: source(entry) for entry in self.former.benchmarks}
        after = {entry.benchmark.name: source(entry) for entry in self.head.benchmarks}
        return {name for name in before.keys() & after.keys() if before[name] != after[name]}

    def added(self) -> set[str]:
        before = {entry.benchmark.name for entry in self.former.benchmarks}
        after = (entry.benchmark.name for entry in self.head.benchmarks)
        return {name for name in after if name not in before and not self.former.import_error(name)}

    @cached_property
    def _new_names(self) -> dict[str, str]:
        """Of the added benchmarks, by their code."""
        added = self.added()
        benchmarks = (entry.benchmark for entry in self.head.benchmarks)
        return {_nameless(each): each.name for each in benchmarks if each.name in added}

    def candidates(self, describe: Callable[[Case, Entry], Case]) -> Iterator[Candidate]:
        """Those with no targets already have their verdict."""
        known = {**self.former.targets, **self.base.targets, **self.head.targets}
        for key, target in sorted(known.items(), key=lambda item: (item[0][0], item[1].index)):
            case = Case(name=key[0], params=dict(key[1]), unit=target.entry.benchmark.unit)
            yield self._candidate(key, describe(case, target.entry))

    def unlisted_failures(self) -> Iterator[Case]:
        """One case for each module that fails on head and whose benchmarks nobody can list."""
        names = {name for name, _ in (*self.former.targets, *self.base.targets)}
        for module, error in self.head.errors.items():
            if not any(name.startswith(f"{module}.") for name in names):
                was_failing = self.former.import_error(f"{module}.")
                verdict = Verdict.FAILED if was_failing else Verdict.BROKEN
                yield Case(name=module, verdict=verdict, detail=error)

    def _candidate(self, key: CaseKey, case: Case) -> Candidate:
        def settled(verdict: Verdict, detail: str) -> Candidate:
            return Candidate(case.model_copy(update={"verdict": verdict, "detail": detail}))

        base, head = self.base.targets.get(key), self.head.targets.get(key)
        former = self.former.targets.get(key)
        if head is None:
            error = self.head.import_error(case.name)
            if error:
                return settled(Verdict.BROKEN, error)
            renamed = former and self._new_names.get(_nameless(former.entry.benchmark))
            return settled(Verdict.REMOVED, f"It is now named {renamed}." if renamed else "")
        if base is None:
            error = self.base.import_error(case.name)
            fault = Fault(error or "Base does not have this case.", skipped=not error)
            return Candidate(case, {"head": head}, fault, self._if_only_base_fails(key))
        for earlier in filter(None, (base, former)):
            if (unit := earlier.entry.benchmark.unit) != case.unit:
                return settled(Verdict.NOT_RUN, f"Its unit changed from {unit} to {case.unit}.")
        return Candidate(case, {"base": base, "head": head}, None, self._if_only_base_fails(key))

    def _if_only_base_fails(self, key: CaseKey) -> Verdict:
        if key not in self.former.targets:
            return Verdict.FIXED if self.former.import_error(key[0]) else Verdict.ADDED
        # Base may be sound and only unable to run head's edits, which would hide a regression.
        return Verdict.FIXED if self.former is self.base else Verdict.NOT_RUN


def _nameless(benchmark: Benchmark) -> str:
    """Its code. Where that does not hold its name, a factory made it and many others alike."""
    own = benchmark.name.split(".")[-2:]
    if own[-1] not in benchmark.code:
        return benchmark.name
    return re.sub(rf"\b(class|def) ({'|'.join(map(re.escape, own))})\b", "", benchmark.code)


def verdict_on_faults(faults: Mapping[Side, Fault], candidate: Candidate) -> tuple[Verdict, str]:
    """The verdict and its detail, for a case that did not run on one side or on either."""
    base, head = faults.get("base"), faults.get("head")
    if head is None:
        assert base
        return Verdict.ADDED if base.skipped else candidate.if_only_base_fails, base.detail
    if head.skipped:
        if base:
            return Verdict.SKIPPED, head.detail
        return Verdict.BROKEN, f"It runs on base, but head skips it: {head.detail}"
    return Verdict.FAILED if base and not base.skipped else Verdict.BROKEN, head.detail
