"""One commit, with every backend timed against the plain one."""

import statistics
from collections.abc import Mapping
from dataclasses import replace

from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.fallbacks import against
from asvbot.measure.inspection.findings import Siblings, by_operation, with_findings
from asvbot.measure.run import Run, open_run
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Operation, Verdict
from asvbot.report.matrix import Matrix, matrix_of

_BASELINES = ("fallback", "numpy")


def survey(commit: str, options: Options, observer: Observer) -> Matrix:
    with open_session(commit, commit, options, observer) as session, open_run(session) as run:
        candidates = [c for c in run.candidates if c.case.backend and c.entry.is_inspectable]
        if not candidates:
            raise UsageError("No timed case has a parameter named `backend`.")
        inspections = replace(run, candidates=candidates).inspect()
        running = by_operation(inspections[c] for c in candidates if not inspections[c].faults)
        baselines = {operation: _baseline(row) for operation, row in running.items()}
        timed = _time(running, baselines, run)
        siblings, cases = by_operation(inspections.values()), []
        for candidate in candidates:
            inspection = inspections[candidate]
            case = timed.get(candidate) or candidate.failing(inspection.faults)
            cases.append(with_findings(case, inspection, siblings[case.operation]))
    if not any(case.head for case in cases):
        raise AsvbotError(f"No case was timed. The first says: {cases[0].detail}")
    names = {operation: baseline.case.backend for operation, baseline in baselines.items()}
    return matrix_of(cases, names, session.project.head.commit, session.machine)


def _baseline(row: Siblings) -> Candidate:
    return next((row[name] for name in _BASELINES if name in row), [*row.values()][-1]).candidate


def _time(
    rows: Mapping[Operation, Siblings], baselines: Mapping[Operation, Candidate], run: Run
) -> dict[Candidate, Case]:
    """A baseline is timed beside each other backend, or else beside itself."""
    others = {
        operation: [e.candidate for e in row.values() if e.candidate is not baselines[operation]]
        or [baselines[operation]]
        for operation, row in rows.items()
    }
    pairs = {each: baselines[operation] for operation in rows for each in others[operation]}
    results = run.on_head_alone().measure([against(*pair) for pair in pairs.items()])
    timed = dict(zip(pairs, results, strict=True))
    for operation, baseline in baselines.items():
        times = [time for each in others[operation] if (time := timed[each].base)]
        figures = {"head": statistics.median(times), "verdict": Verdict.UNCHANGED} if times else {}
        detail = "" if times else timed[others[operation][0]].detail
        timed[baseline] = baseline.case.model_copy(update={**figures, "detail": detail})
    return timed
