"""The pipeline from two refs to a report. It never sees a token."""

import shlex
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from asvbot.config.options import Options
from asvbot.config.settings import Settings
from asvbot.explain.causes import Inquiry
from asvbot.explain.references import with_reference
from asvbot.history import asv_results, notes
from asvbot.measure.build.cache import cache_dir
from asvbot.measure.build.cards import visible_cards
from asvbot.measure.build.project import Project
from asvbot.measure.comparison import compare_cases
from asvbot.measure.run import Run, open_run
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.model import Benchmark, Case, Family, Report, Revision
from asvbot.report.next_steps import for_a_shell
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
        with open_run(session) as whole:
            run = (whole.narrowed_to(options.shard) if options.shard else whole).rehearsed()
            cases, families = compare_cases(run)
            report = _report(run, cases.values(), families, started)
            if references or options.explain:
                keep(Comparison(report, project, templates))
            if inquiry := Inquiry(session, cases) if options.explain else None:
                inquiry.profile(run)
        for reference in references:
            report = with_reference(report, reference, session)
        final = inquiry.explained(report.cases) if inquiry else report.cases
        folders = history_folders(project, session.settings)
        final = notes.noted(final, folders, project.repository.first_parents(project.base.commit))
        seconds = round(time.monotonic() - started, 1)
        report = report.model_copy(update={"cases": tuple(final), "seconds": seconds})
        return Comparison(report, project, templates)


def history_folders(project: Project, settings: Settings) -> list[Path]:
    """Where the base branch's results may be. The last wins, and is where `history` records."""
    config = project.config
    kept = asv_results.home_for(config, cache_dir()) / "results"
    own = [project.root / settings.history_dir.expanduser()] if settings.history_dir else []
    return [kept, config.folder / config.results_dir, *own]


def _report(run: Run, measured: Iterable[Case], families: list[Family], started: float) -> Report:
    project, options = run.session.project, run.session.options
    cases = sorted([*measured, *run.settled], key=lambda case: (case.environment, case.name))
    names = {case.name for case in cases}
    entries = {name: entry for suite in run.suites for name, entry in suite.head.entries.items()}
    head = "--uncommitted" if options.uncommitted else project.head.commit[:12]
    wheels = [f"--{side}-wheel={file}" for side, file in options.wheels.items()]
    arguments = [project.base.commit[:12], head, *options.flags(), *wheels]
    return Report(
        base=project.base,
        head=project.head,
        suite=project.suite,
        # The cards again, for their clocks under load.
        machines=(run.session.machine.model_copy(update={"cards": visible_cards()}),),
        environments=tuple(run.installs.environments),
        other_pythons=tuple(dict.fromkeys(run.installs.other_pythons)),
        benchmarks=tuple(Benchmark.model_validate(vars(entry)) for entry in entries.values()),
        edited=tuple(sorted(names & set().union(*(suite.edited() for suite in run.suites)))),
        added=tuple(sorted(names & set().union(*(suite.added() for suite in run.suites)))),
        warnings=run.warnings,
        selection=shlex.join(options.filter_flags()),
        command=shlex.join(["asvbot", "compare", *arguments]),
        shard=run.shard,
        seconds=round(time.monotonic() - started, 1),
        families=tuple(families),
        cases=tuple(cases),
    )
