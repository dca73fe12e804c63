"""Picks the cases that were asked for, and gives each its threshold and direction."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.process.worker.messages import Entry
from asvbot.measure.suite.filtering import REFERENCES, Filter, backends_of, require_case
from asvbot.measure.suite.matching import Candidate, Suites
from asvbot.measure.suite.shards import share_of
from asvbot.model import Case, Shard, Verdict, label_of


@dataclass(frozen=True)
class Selection:
    # The cases that were asked for, and the others that their outputs are checked against.
    wanted: Sequence[Candidate]
    references: Sequence[Candidate]
    shard: Shard | None = None

    @property
    def candidates(self) -> list[Candidate]:
        """Those that can be run."""
        return [each for each in self.wanted if each.targets]

    @property
    def removed(self) -> list[Candidate]:
        """Those that only base's suite, or only base's build, has."""
        return [each for each in self.wanted if each.former and not each.targets]

    @property
    def settled(self) -> list[Case]:
        return [each.case for each in self.wanted if not (each.targets or each.former)]

    def of_shard(self, shard: Shard) -> "Selection":
        shard, own = share_of(shard, (each.case for each in self.wanted))
        wanted, references = (
            [each for each in group if each.case.operation in own]
            for group in (self.wanted, self.references)
        )
        return Selection(wanted, references, shard)

    def apart_on_card(self, gpu_backends: Sequence[str]) -> "Selection":
        """All but the cases whose backend is known to run on the CPU."""

        def apart(each: Candidate) -> Candidate:
            if each.case.backend not in ("", *gpu_backends):
                return each
            return replace(each.but(sides_meet=True), former=each.former and apart(each.former))

        return Selection([*map(apart, self.wanted)], [*map(apart, self.references)], self.shard)


def select(
    suites: Sequence[Suites], options: Options, criteria: Criteria, machine: str
) -> Selection:
    """A module that does not import passes any filter: nobody can tell what it holds."""
    on_gpu = criteria.settings.gpu_backends
    everything: list[Candidate] = []
    failures: list[Candidate] = []
    for suite in suites:
        place = {"environment": suite.environment, "machine": machine}
        wanted = Filter(options, on_gpu, suite.environment)
        everything += suite.candidates(wanted, partial(_describe, criteria, place))
        for case in suite.unlisted():
            rows = everything if case.verdict is Verdict.SKIPPED else failures
            rows.append(Candidate(case.model_copy(update=place)))
    listings = (each for suite in suites for each in (suite.former, suite.base, suite.head))
    entries = [entry for listing in listings for entry in listing.entries.values()]
    backends = {name for entry in entries for name in backends_of(entry)} - {""}
    for backend in options.backends:
        if backend not in backends:
            known = ", ".join(sorted(backends)) or "none"
            raise UsageError(f"No case has the backend {backend!r}. The suite has: {known}.")
    for backend in set(criteria.settings.require_backends) - backends if not failures else ():
        raise AsvbotError(f"The settings require the backend {backend!r}, and no case has it.")
    for name in options.cases if not failures else ():
        require_case(name, entries)
    selected = [each for each in everything if options.selects(each.case, on_gpu)]
    heads = [entry for entry in suites[0].head.entries.values() if all(entry.params)]
    if heads and not selected and not failures:
        count = sum(math.prod(map(len, entry.params)) for entry in heads)
        example = label_of(heads[0].name, [axis[0] for axis in heads[0].params])
        raise UsageError(
            f"No case matches {shlex.join(options.filter_flags())}. The suite has "
            f"{count}, with names like {example}"
            + "\nGive the last run's --config too, if it had one."
            * bool(options.of_last_run)
        )
    operations = {candidate.case.operation for candidate in selected}
    references = [
        each
        for each in everything
        if each.case.backend in REFERENCES and each.case.operation in operations
        if each.targets and not options.selects(each.case, on_gpu)
    ]
    return Selection(selected + failures, references)


def _describe(criteria: Criteria, place: Mapping[str, str], case: Case, entry: Entry) -> Case:
    tracked = not entry.is_timed and entry.type not in ("memory", "peakmemory")
    upward = tracked and criteria.higher_is_better(case.label, case.unit, entry.higher_is_better)
    rules = {
        "threshold": criteria.threshold(case.label),
        "max_loss": criteria.settings.max_loss / 100,
        "higher_is_better": upward,
    }
    return case.model_copy(update={**place, **rules})
