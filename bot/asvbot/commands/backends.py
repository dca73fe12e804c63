"""One commit, with every backend timed against the plain one."""

import statistics

from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.duels import duel
from asvbot.measure.progress import Observer
from asvbot.measure.proof import Siblings, siblings_of, with_proof
from asvbot.measure.session import open_session
from asvbot.measure.trial import Trial
from asvbot.model import Case, Verdict
from asvbot.report.matrix import Matrix, matrix_of

_BASELINES = ("fallback", "numpy")


def survey(commit: str, options: Options, observer: Observer) -> Matrix:
    with open_session(commit, commit, options, observer) as session, session.lab() as lab:
        trials = [
            trial
            for trial in lab.trials()
            if trial.candidate.case.backend and trial.candidate.targets["head"].entry.inspectable
        ]
        if not trials:
            raise UsageError("No timed case has a parameter named `backend`.")
        siblings = siblings_of([*trials, *lab.inspect(trials)])
        running = [trial for trial in trials if not trial.cannot_run]
        rivals = siblings_of(running)
        holders = {trial: _baseline(rivals[trial]) for trial in running}
        # A baseline is timed in its rivals' duels, or else against itself.
        challengers = [t for t in running if holders[t] is not t or len(rivals[t]) == 1]
        results, _ = lab.head_against_itself().run([duel(t, holders[t]) for t in challengers])
        timed = dict(zip(challengers, results, strict=True))

        cases = []
        for trial in trials:
            case = timed.get(trial) or trial.result(out_of_budget=False)
            if holders.get(trial) is trial:
                case = _as_baseline(case, [timed[t] for t in rivals[trial].values() if t in timed])
            cases.append(with_proof(case, trial, siblings[trial]))
    if not any(case.head for case in cases):
        raise AsvbotError(f"No case was timed. The first says: {cases[0].detail}")
    baselines = {t.candidate.case.operation: h.candidate.case.backend for t, h in holders.items()}
    return matrix_of(cases, baselines, session.project.head.commit, session.machine)


def _baseline(rivals: Siblings) -> Trial:
    return next((rivals[name] for name in _BASELINES if name in rivals), [*rivals.values()][-1])


def _as_baseline(case: Case, duels: list[Case]) -> Case:
    times = [each.base for each in duels if each.base]
    if not times:
        return case
    figures = {"head": statistics.median(times), "ratio": None, "interval": None, "detail": ""}
    return case.model_copy(update={**figures, "verdict": Verdict.UNCHANGED})
