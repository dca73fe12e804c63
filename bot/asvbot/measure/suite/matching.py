"""Matches up the cases that each side has, and settles those with nothing to compare."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from asvbot.measure.process.connection import Fault
from asvbot.measure.process.pair import common_file
from asvbot.measure.process.target import SetupCache, Target, Targets
from asvbot.measure.process.worker.messages import Entry, Setups
from asvbot.measure.suite.discovery import Listing, is_within
from asvbot.measure.suite.edits import is_edited
from asvbot.measure.suite.filtering import Filter
from asvbot.measure.suite.identity import in_heads_words
from asvbot.model import BACKEND_PARAM, Case, SideName, Verdict

NOT_ON_HEAD = "Base's version of the benchmark does not run on head:"
# A benchmark's name, and its parameters' texts.
_Key = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    """A case before it is measured. One with no targets already has its verdict."""

    case: Case
    targets: Targets = field(default_factory=dict)
    # Set when base cannot even list the case.
    base_fault: Fault | None = None
    # Base's own suite does not have it.
    is_new: bool = False
    # Base's own version of it, where that may fare otherwise than head's.
    former: "Candidate | None" = None
    # On such a version: whether head edits its code, and why it cannot run on head.
    is_edited: bool = False
    obstacle: str = ""

    @property
    def entry(self) -> Entry:
        return (self.targets.get("head") or self.targets["base"]).entry

    @property
    def setups(self) -> Setups:
        """Both sides have to be timed alike."""
        own = {each.setups for each in self.targets.values()}
        return own.pop() if len(own) == 1 else "each"

    @property
    def has_accelerator(self) -> bool:
        return any(each.has_accelerator for each in self.targets.values())

    def of(self, side: SideName) -> "Candidate":
        """For that side to run by itself."""
        return replace(self, targets={side: self.targets[side]})

    def but(self, **changes: Any) -> "Candidate":
        """With those changes to each side's target."""
        return replace(self, targets={s: replace(t, **changes) for s, t in self.targets.items()})

    def failing(self, faults: Mapping[SideName, Fault]) -> Case:
        """The case, given that it does not run on one side or on either."""
        base, head = faults.get("base"), faults.get("head")
        if head is None:
            assert base
            verdict = Verdict.ADDED if base.skipped or self.is_new else Verdict.FIXED
            return _settled(self.case, verdict, base.detail)
        if head.skipped and not base:
            detail = f"It runs on base, but head skips it: {head.detail}"
            return _settled(self.case, Verdict.BROKEN, detail)
        if head.skipped:
            return _settled(self.case, Verdict.SKIPPED, head.detail)
        was_failing = base and not base.skipped and not self.is_new
        return _settled(self.case, Verdict.FAILED if was_failing else Verdict.BROKEN, head.detail)


@dataclass(frozen=True)
class Suites:
    """Of one environment: head's suite on each side, and base's own, the former one, on each."""

    environment: str
    default_timeout: float
    # From `--attribute`, in place of each benchmark's own.
    timeout: float | None
    base: Listing
    head: Listing
    # These are `base` and `head` themselves where head leaves the suite alone.
    former: Listing
    former_on_head: Listing
    # In another process, if that was needed to tell which parameters keep their text.
    head_again: Listing

    @property
    def common_file(self) -> str:
        """One that both sides write when they import the suite."""
        return common_file({"base": self.base.remains, "head": self.head.remains})

    @cached_property
    def edited(self) -> set[str]:
        before, after = self.former.entries, self.head.entries
        return {
            name for name in before.keys() & after.keys() if is_edited(before[name], after[name])
        }

    @cached_property
    def added(self) -> set[str]:
        names = self.head.entries.keys() - self.former.entries.keys()
        return {name for name in names if not self.former.error_of(name)}

    def candidates(
        self, wanted: Filter, describe: Callable[[Case, Entry], Case]
    ) -> Iterator[Candidate]:
        base, head = self._targets(self.base, wanted), self._targets(self.head, wanted)
        former, former_on_head = base, head
        if self.former is not self.base:
            former, former_on_head = (
                self._targets(listing, wanted, is_former=True)
                for listing in (self.former, self.former_on_head)
            )

        def in_order(item: tuple[_Key, Target]) -> tuple[str, list[int]]:
            return item[0][0], [position for _, position, _ in item[1].choices]

        for key, target in sorted((former | base | head).items(), key=in_order):
            params = dict(zip(target.entry.param_names, key[1], strict=True))
            case = describe(Case(name=key[0], params=params, unit=target.entry.unit), target.entry)
            candidate = self._candidate(case, base.get(key), head.get(key), former.get(key))
            is_removed = candidate.case.verdict is Verdict.REMOVED
            if key in former and (is_removed or (candidate.targets and former is not base)):
                own = self._former(case, former[key], former_on_head.get(key))
                candidate = replace(candidate, former=own)
            yield candidate

    def unlisted(self) -> Iterator[Case]:
        """One row for each module or benchmark whose cases nobody can list."""
        names = {*self.former.entries, *self.base.entries}
        for place, error in self.head.errors.items():
            if not any(is_within(name, place) for name in names):
                verdict = Verdict.FAILED if self.former.error_of(place) else Verdict.BROKEN
                yield Case(name=place or "the suite", verdict=verdict, detail=error)
        for place, reason in self.head.lookalikes.items():
            if not any(is_within(name, place) for name in names):
                yield Case(name=place, verdict=Verdict.SKIPPED, detail=reason)
        for name, entry in self.head.entries.items():
            if not all(entry.params) and not (
                name in self.base.entries and all(self.base.entries[name].params)
            ):
                yield Case(name=name, verdict=Verdict.SKIPPED, detail="A parameter has no values.")

    @cached_property
    def _new_names(self) -> dict[str, str]:
        """Of the added benchmarks, by their code."""
        return {_nameless(self.head.entries[name]): name for name in self.added}

    def _targets(
        self, listing: Listing, wanted: Filter, is_former: bool = False
    ) -> dict[_Key, Target]:
        wanted.require_within_limit(listing.entries.values())
        caches, sides_meet, targets = self._caches(listing), bool(self.common_file), {}
        site = former_site(self.environment) if is_former else self.environment
        for entry in listing.entries.values():
            timeout, cache = self._timeout_of(entry), caches.get(entry.cache_key)
            axes = [
                [(text, at, len(axis)) for at, text in enumerate(axis)] for axis in entry.params
            ]
            words = in_heads_words(entry, self.head, self.head_again)
            for positions in wanted.wanted(entry, words):
                texts = tuple(axis[at] for axis, at in zip(words, positions, strict=True))
                choices = tuple(axis[at] for axis, at in zip(axes, positions, strict=True))
                params = dict(zip(entry.param_names, texts, strict=True))
                backend = params.get(BACKEND_PARAM, "").strip("'\"")
                backend = dict(entry.preload_as).get(backend, backend)
                target = Target(site, entry, choices, backend, timeout, cache, sides_meet)
                targets[entry.name, texts] = target
        return targets

    def _timeout_of(self, entry: Entry) -> float:
        if entry.is_test:  # Its marker is for one call, and we make many.
            return self.timeout or max(entry.timeout or 0, self.default_timeout)
        return self.timeout or entry.timeout or self.default_timeout

    def _caches(self, listing: Listing) -> dict[str | None, SetupCache]:
        """As in asv: through the first benchmark that has it, with the longest timeout of any."""
        caches: dict[str | None, SetupCache] = {}
        for _, entry in sorted(listing.entries.items()):
            if key := entry.cache_key:
                timeout = entry.cache_timeout or self._timeout_of(entry)
                first = caches.get(key, SetupCache(key, entry.location, timeout))
                caches[key] = SetupCache(key, first.location, max(first.timeout, timeout))
        return caches

    def _candidate(
        self, case: Case, base: Target | None, head: Target | None, former: Target | None
    ) -> Candidate:
        if head is None:
            if error := self.head.error_of(case.name):
                return Candidate(_settled(case, Verdict.BROKEN, error))
            if (base or former) and (reason := self.head.why_uncollected(case.name)):
                detail = f"pytest collects it on base, but not on head: {reason}"
                return Candidate(_settled(case, Verdict.BROKEN, detail))
            renamed = former and self._new_names.get(_nameless(former.entry))
            detail = f"It is now named {renamed}." if renamed else ""
            return Candidate(_settled(case, Verdict.REMOVED, detail))
        for earlier in filter(None, (base, former)):
            if detail := _changed_meaning(case, head.entry, earlier.entry):
                return Candidate(_settled(case, Verdict.NOT_RUN, detail))
        is_new = former is None and not self.former.error_of(case.name)
        if base is None:
            error = self.base.error_of(case.name)
            fault = Fault(error or "Base does not have this case.", skipped=not error)
            return Candidate(case, {"head": head}, fault, is_new)
        return Candidate(case, {"base": base, "head": head}, None, is_new)

    def _former(self, case: Case, base: Target, head: Target | None) -> Candidate:
        obstacle = ""
        if head is None:
            error = self.former_on_head.error_of(case.name) or "Head does not have this case."
            obstacle = f"{NOT_ON_HEAD} {error.strip().splitlines()[-1]}"
        targets: Targets = {"base": base, "head": head or base}
        return Candidate(case, targets, is_edited=case.name in self.edited, obstacle=obstacle)


def former_site(environment: str) -> str:
    """The name of the sites that have base's own suite."""
    return f"{environment}, with base's suite"


def _changed_meaning(case: Case, head: Entry, earlier: Entry) -> str:
    if earlier.unit != case.unit:
        return f"Its unit changed from {earlier.unit} to {case.unit}."
    if not head.is_timed and head.higher_is_better != earlier.higher_is_better:
        return "Head changes which way is better."
    return ""


def _settled(case: Case, verdict: Verdict, detail: str) -> Case:
    return case.model_copy(update={"verdict": verdict, "detail": detail})


def _nameless(entry: Entry) -> str:
    """Its code. Where that does not hold its name, a factory made it and many others alike."""
    own = entry.name.split(".")[-2:]
    if own[-1] not in entry.code:
        return entry.name
    return re.sub(rf"\b(class|def) ({'|'.join(map(re.escape, own))})\b", "", entry.code)
