"""The pipeline from two refs to a report. It never sees a token."""

import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from asvbot import interruption
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.config.settings import Settings
from asvbot.explain.causes import Inquiry
from asvbot.explain.references import with_reference
from asvbot.history import asv_results, notes
from asvbot.host import disk
from asvbot.host.cache import cache_dir
from asvbot.host.cards import visible_cards
from asvbot.host.credentials import redacted
from asvbot.install.labels import labels_of
from asvbot.measure.comparison import compare_cases
from asvbot.measure.imports import import_times
from asvbot.measure.opening import OpenSuite, open_suite
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.model import Benchmark, Case, Family, ImportTime, Report, Revision, Verdict
from asvbot.project.commits import Project
from asvbot.report.next_steps import for_a_shell
from asvbot.report.templating import OVERRIDES_FOLDER
from asvbot.stats.overall import overall

_NO_IMPORT = "`import_threshold` is set, and the project's import could not be timed on both sides."
_PREVIOUS = "the previous attempt"
_STOPPED = "The run was stopped before its end. This is what it had by then."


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
        command = for_a_shell(["asv", "compare", *commits, f"--config={config}"])
        return f"To read these results in asv:\n{command}"


def compare(
    base: str | None,
    head: str,
    options: Options,
    observer: Observer,
    keep: Callable[[Comparison], None] = lambda comparison: None,
) -> Comparison:
    """`keep` is given the verdicts before any work that only adds to them."""
    started = time.monotonic()
    with open_session(base, head, options, observer) as session:
        project, templates = session.project, session.project.texts_on_base(OVERRIDES_FOLDER)
        references = [Revision(commit=project.repository.commit(r), ref=r) for r in options.also]
        attempts = None if options.conditions else project.attempts
        if attempts and (previous := attempts.before(project.head.commit)):
            references.append(Revision(commit=previous, ref=_PREVIOUS))
        with open_suite(session) as suite:
            interruption.wind_up_with(session.stop.cancel)
            results, families = compare_cases(session, suite)
            report = _report(suite, [each.case for each in results], families, started)
            if not (options.shard and options.shard.number > 1):
                report = _with_imports(report, import_times(suite))
            explains = options.explain or options.since_release
            goes_on = (references or explains) and not interruption.received()
            if goes_on:
                keep(Comparison(report, project, templates))
            if inquiry := Inquiry(session, results) if goes_on and explains else None:
                inquiry.profile(suite)

        with interruption.unwinding():  # These build, which no deadline stops.
            if inquiry and not interruption.received():
                report = report.model_copy(update={"cases": tuple(inquiry.explained(report.cases))})
            for reference in references if not interruption.received() else ():
                report = with_reference(report, reference, session)
        if attempts and not interruption.received():
            attempts.record(project.head.commit)

        # The branch's history was measured under the project's own conditions.
        folders = [] if options.conditions else history_folders(project, session.settings)
        branch = project.repository.first_parents(project.base.commit)
        update = {
            "cases": tuple(notes.noted(report.cases, folders, branch)),
            "seconds": round(time.monotonic() - started, 1),
            "warnings": (_STOPPED,) * bool(interruption.received()) + report.warnings,
        }
        return Comparison(report.model_copy(update=update), project, templates)


def history_folders(project: Project, settings: Settings) -> list[Path]:
    """Where the base branch's results may be. The last wins, and is where `history` records."""
    config = project.config
    kept = asv_results.home_for(config, cache_dir()) / "results"
    own = [project.root / settings.history_dir.expanduser()] if settings.history_dir else []
    return [kept, config.folder / config.results_dir, *own]


def _report(
    suite: OpenSuite, measured: list[Case], families: list[Family], started: float
) -> Report:
    session = suite.session
    project, options, installs = session.project, session.options, suite.installs
    rows = [*measured, *installs.failures, *suite.selection.settled]
    on_base = Criteria(session.settings, project.config_on_base())
    cases = [
        _publishable(case).model_copy(update={"asv_threshold": on_base.asv_threshold(case.label)})
        for case in sorted(rows, key=lambda c: (c.environment, c.name))
    ]
    names = {case.name for case in cases}
    entries = {name: entry for each in suite.listings for name, entry in each.head.entries.items()}
    head = "--uncommitted" if options.uncommitted else project.head.commit[:12]
    wheels = [f"--{side}-wheel={file}" for side, file in options.wheels.items()]
    is_one_commit = options.conditions and project.base.commit == project.head.commit
    refs = [head] if is_one_commit and options.uncommitted else [project.base.commit[:12], head]
    arguments = [*refs, *options.flags(), *wheels]
    builds = next(iter(installs.builds.values()))
    labels = labels_of(session.sides, builds) if options.conditions else {}
    return Report(
        base=project.base,
        head=project.head,
        conditions={side: redacted(label) for side, label in labels.items()},
        release=project.base.ref * options.since_release,
        suite=project.suite,
        # The cards again, for their clocks under load.
        machines=(session.machine.model_copy(update={"cards": visible_cards()}),),
        environments=tuple(installs.environments),
        other_pythons=tuple(dict.fromkeys(installs.other_pythons)),
        benchmarks=tuple(Benchmark.model_validate(vars(entry)) for entry in entries.values()),
        edited=tuple(sorted(names & set().union(*(each.edited for each in suite.listings)))),
        added=tuple(sorted(names & set().union(*(each.added for each in suite.listings)))),
        not_installed=suite.not_installed(),
        warnings=tuple(map(redacted, suite.warnings())),
        selection=shlex.join(options.filter_flags()),
        command=shlex.join(["asvbot", "compare", *map(redacted, arguments)]),
        memory_threshold=session.settings.memory_threshold,
        import_threshold=session.settings.import_threshold,
        shard=suite.selection.shard,
        seconds=round(time.monotonic() - started, 1),
        families=tuple(families),
        overall=overall(cases),
        cases=tuple(cases),
    )


def _with_imports(report: Report, imports: list[ImportTime]) -> Report:
    is_missing = bool(report.import_threshold) and not imports
    return report.model_copy(
        update={"imports": tuple(imports), "problems": (_NO_IMPORT,) * is_missing}
    )


def _publishable(case: Case) -> Case:
    """With no credential in what its processes said, and no blame for a full disk."""
    if not (case.detail or case.findings):
        return case
    findings = tuple(f.model_copy(update={"detail": redacted(f.detail)}) for f in case.findings)
    update = {"detail": redacted(case.detail), "findings": findings}
    if disk.says_full(case.detail):
        update |= {"verdict": Verdict.NOT_RUN, "detail": f"{update['detail']}\n{disk.FULL}"}
    return case.model_copy(update=update)
