"""The pipeline from two refs to a report. It never sees a token."""

import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.config.options import Options
from asvbot.config.settings import Settings
from asvbot.errors import AsvbotError
from asvbot.explain import causes as explain
from asvbot.history import asv_results, notes
from asvbot.measure.build.cache import cache_dir
from asvbot.measure.build.project import Project
from asvbot.measure.duels import with_fallback_findings
from asvbot.measure.journal import journal
from asvbot.measure.lab import Lab
from asvbot.measure.progress import Observer
from asvbot.measure.proof import siblings_of, with_proof
from asvbot.measure.reach import reach_of
from asvbot.measure.session import Session, open_session
from asvbot.model import Against, Case, Family, Report, Revision, Verdict
from asvbot.report.templating import OVERRIDES_FOLDER


@dataclass(frozen=True)
class Comparison:
    report: Report
    project: Project
    # The base branch's own templates, by name.
    templates: dict[str, str]

    def save_for_asv(self, results_dir: Path | None) -> str:
        """Saves asv's result files, by default outside the working tree. Says how to read them."""
        project = self.project
        home = asv_results.home_for(project.config, cache_dir())
        config = asv_results.save(
            self.report, project.config, project.repository, home, results_dir
        )
        commits = (commit[:12] for commit in project.commits.values())
        return f"In asv: {shlex.join(['asv', 'compare', '--config', str(config), *commits])}"


def compare(base: str | None, head: str, options: Options, observer: Observer) -> Comparison:
    started = time.monotonic()
    with open_session(base, head, options, observer) as session:
        project = session.project
        references = [Revision(commit=project.repository.commit(r), ref=r) for r in options.also]
        with session.lab() as lab:
            report = _report(session, lab, *_measure(session, lab))
        for reference in references:
            report = _with_reference(report, reference, session)
        cases = explain.with_culprits(report.cases, session) if options.explain else report.cases
        folders = history_folders(project, session.settings)
        cases = notes.noted(cases, folders, project.repository.first_parents(project.base.commit))
        seconds = round(time.monotonic() - started, 1)
        report = report.model_copy(update={"cases": tuple(cases), "seconds": seconds})
        return Comparison(report, project, project.texts_on_base(OVERRIDES_FOLDER))


def history_folders(project: Project, settings: Settings) -> list[Path]:
    """Where the base branch's results may be. The last wins, and is where `history` records."""
    config = project.config
    kept = asv_results.home_for(config, cache_dir()) / "results"
    own = [project.root / settings.history_dir.expanduser()] if settings.history_dir else []
    return [kept, config.folder / config.results_dir, *own]


def _measure(session: Session, lab: Lab) -> tuple[list[Case], list[Family]]:
    project, options, trials = session.project, session.options, lab.trials()
    reach = reach_of(project, session.settings)
    witnesses = lab.inspect(trials, trace=reach is not None)
    new = {name for suite in lab.suites.values() for name in suite.edited() | suite.added()}
    affected = reach.affected(trials, new) if reach else set(trials)
    with journal(session.identity(), trials) as note:
        only_those = options.affected_only or session.settings.affected_only
        timed, families = lab.sparing_time_for_duels(trials).run_affected_first(
            trials, affected, only_those, note
        )
    for name in {case.environment for case in timed.values() if case.verdict is Verdict.UNCHANGED}:
        lab.workshops[name].openings.require_own_builds()

    siblings = siblings_of([*trials, *witnesses])
    proven = {trial: with_proof(case, trial, siblings[trial]) for trial, case in timed.items()}
    cases = with_fallback_findings(proven, siblings, lab)
    if options.explain:
        cases = {t: explain.with_profile(c, t.candidate, lab, project) for t, c in cases.items()}
    unmeasured = [candidate.case for candidate in lab.candidates if not candidate.targets]
    return [*cases.values(), *unmeasured], families


def _with_reference(report: Report, reference: Revision, session: Session) -> Report:
    try:
        with session.lab_between(reference.commit, report.head.commit, session.options) as lab:
            timed = {(case.environment, case.label): case for case in lab.run(lab.trials())[0]}
    except AsvbotError as error:
        warning = f"{reference.ref} could not be measured: {error}"
        return report.model_copy(update={"warnings": (*report.warnings, warning)})
    cases = []
    for case in report.cases:
        if other := timed.get((case.environment, case.label)):
            figures = {
                key: getattr(other, key) for key in ("verdict", "ratio", "interval", "pairs")
            }
            against = Against(commit=reference.commit, **figures)
            case = case.model_copy(update={"against": (*case.against, against)})
        cases.append(case)
    references = (*report.references, reference)
    return report.model_copy(update={"cases": tuple(cases), "references": references})


def _report(session: Session, lab: Lab, cases: Sequence[Case], families: list[Family]) -> Report:
    project, options, suites = session.project, session.options, lab.suites.values()
    names = {case.name for case in cases}
    benchmarks = {e.benchmark.name: e.benchmark for s in suites for e in s.head.benchmarks}
    builds = [build for pair in lab.builds for build in pair.builds.values()]
    head = "--uncommitted" if options.uncommitted else project.head.commit[:12]
    return Report(
        base=project.base,
        head=project.head,
        machines=(session.machine,),
        environments=tuple(build.environment for build in lab.builds),
        benchmarks=tuple(benchmarks.values()),
        edited=tuple(sorted(names & set().union(*(suite.edited() for suite in suites)))),
        added=tuple(sorted(names & set().union(*(suite.added() for suite in suites)))),
        warnings=tuple(dict.fromkeys(text for build in builds for text in build.replaced_pins())),
        selection=shlex.join(options.filter_flags()),
        command=shlex.join(["asvbot", "compare", project.base.commit[:12], head, *options.flags()]),
        families=tuple(families),
        cases=tuple(sorted(cases, key=lambda case: (case.environment, case.name))),
    )
