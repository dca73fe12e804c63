"""Picks the cases that were asked for, and gives each its threshold and direction."""

import shlex
from collections.abc import Iterable, Mapping
from functools import partial

from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.process.worker.messages import Entry
from asvbot.measure.suite.matching import Candidate, Suites
from asvbot.model import Case, Verdict

_REFERENCES = ("numpy", "fallback")


def select(
    suites: Iterable[Suites], options: Options, criteria: Criteria, machine: str
) -> tuple[list[Candidate], list[Candidate]]:
    """The cases that were asked for, and the others that their outputs are checked against.

    A module that does not import passes any filter: nobody can tell what it holds.
    """
    everything: list[Candidate] = []
    failures: list[Candidate] = []
    for suite in suites:
        place = {"environment": suite.environment, "machine": machine}
        everything += suite.candidates(partial(_describe, criteria, place))
        for case in suite.unlisted():
            rows = everything if case.verdict is Verdict.SKIPPED else failures
            rows.append(Candidate(case.model_copy(update=place)))
    backends = {candidate.case.backend for candidate in everything} - {""}
    for backend in options.backends:
        if backend not in backends:
            known = ", ".join(sorted(backends)) or "none"
            raise UsageError(f"No case has the backend {backend!r}. The suite has: {known}.")
    for backend in set(criteria.settings.require_backends) - backends if not failures else ():
        raise AsvbotError(f"The settings require the backend {backend!r}, and no case has it.")
    on_gpu = criteria.settings.gpu_backends
    selected = [each for each in everything if options.selects(each.case, on_gpu)]
    if everything and not selected and not failures:
        raise UsageError(
            f"No case matches {shlex.join(options.filter_flags())}. The suite has "
            f"{len(everything)}, with names like {everything[0].case.label}"
        )
    operations = {candidate.case.operation for candidate in selected}
    references = [
        each
        for each in everything
        if each.case.backend in _REFERENCES and each.case.operation in operations
        if each.targets and not options.selects(each.case, on_gpu)
    ]
    return selected + failures, references


def _describe(criteria: Criteria, place: Mapping[str, str], case: Case, entry: Entry) -> Case:
    tracked = not entry.is_timed and entry.type not in ("memory", "peakmemory")
    upward = tracked and criteria.higher_is_better(case.label, case.unit, entry.higher_is_better)
    rules = {"threshold": criteria.threshold(case.label), "higher_is_better": upward}
    return case.model_copy(update={**place, **rules})
