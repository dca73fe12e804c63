"""One commit, with every backend timed against the plain one."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

from asvbot import interruption
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.comparison import require_backends, with_references
from asvbot.measure.fallbacks import against
from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import Siblings, by_operation, with_findings
from asvbot.measure.opening import open_suite
from asvbot.measure.runner import Runner
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case
from asvbot.report.matrix import Matrix, Pairing, matrix_of

_PLAIN = ("fallback", "numpy")


def survey(commit: str, options: Options, observer: Observer) -> Matrix:
    with open_session(commit, commit, options, observer) as session, open_suite(session) as suite:
        interruption.wind_up_with(session.stop.cancel)
        selection, runner = suite.selection, suite.runner
        candidates = [c for c in selection.candidates if c.case.backend and c.entry.is_inspectable]
        if not candidates:
            raise UsageError("No timed case has a parameter named `backend`.")
        observer.stage("Running each case once")
        inspections = {each.candidate: each for each in runner.inspect(candidates)}
        require_backends(own := list(inspections.values()), session.settings.require_backends)
        siblings = by_operation(with_references(own, selection.references, runner))
        running = by_operation(each for each in own if not each.faults)
        baselines = {each: to for row in running.values() for each, to in _baselines(row).items()}
        timed, cases = _time(baselines, runner), []
        for candidate, inspection in inspections.items():
            case = timed.get(candidate) or candidate.failing(inspection.faults)
            cases.append(with_findings(case, inspection, siblings[case.operation]))
    if interruption.received():
        observer.warn("The run was stopped before its end. This is what it had by then.")
    if not any(case.head for case in cases):
        raise AsvbotError(f"No case was timed. The first says: {cases[0].detail}")
    pairings = {
        each.case.id: Pairing(to.case.backend, _fallback(inspections[each]) == to.case.backend)
        for each, to in baselines.items()
        if to is not each
    }
    return matrix_of(cases, pairings, session.project.head.commit, session.machine)


def _fallback(inspection: Inspection) -> str | None:
    """Nobody expects the reference to be quick."""
    account, backend = inspection.accounts.get("head"), inspection.candidate.case.backend
    return account.fallback if account and backend not in (*_PLAIN, account.fallback) else None


def _baselines(row: Siblings) -> dict[Candidate, Candidate]:
    """Each backend's own fallback, or else the row's plain backend. That one is its own."""
    fallbacks = {name: to for name, each in row.items() if (to := _fallback(each)) in row}
    ends = [name for name in row if name not in fallbacks] or [*row]
    plain = next((name for name in _PLAIN if name in ends), ends[-1])
    own = {name: to for name, to in fallbacks.items() if to in ends and name != plain}
    return {each.candidate: row[own.get(name) or plain].candidate for name, each in row.items()}


def _time(baselines: Mapping[Candidate, Candidate], runner: Runner) -> dict[Candidate, Case]:
    """Each is timed beside its baseline. One with no other backend is timed beside itself."""
    served: dict[Candidate, list[Candidate]] = defaultdict(list)
    for each, baseline in baselines.items():
        served[baseline] += [each] * (each is not baseline)
    pairs = {each: to for each, to in baselines.items() if each is not to or not served[each]}
    results = runner.on_head_alone().measure([against(*pair) for pair in pairs.items()])
    timed = dict(zip(pairs, results, strict=True))
    # A baseline has one time, from the plain backend on, so that each ratio is that of two times.
    for baseline in sorted(served, key=lambda each: baselines[each] is not each):
        own = timed[baseline] if baselines[baseline] is not baseline else baseline.case
        others = [timed[each] for each in served[baseline] or [baseline]]
        times = [own.head] if own.head else [case.base for case in others if case.base]
        if not times:
            timed[baseline] = own.model_copy(update={"detail": others[0].detail})
            continue
        time = statistics.median(times)
        timed[baseline] = own.model_copy(update={"head": time})
        for each in served[baseline]:
            if ratio := timed[each].ratio:
                timed[each] = timed[each].model_copy(update={"base": time, "head": time * ratio})
    return timed
