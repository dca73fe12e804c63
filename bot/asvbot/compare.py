"""The pipeline from two refs to a report. It never sees a token."""

import hashlib
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from asvbot.config.options import Options
from asvbot.history.asv_results import save_results
from asvbot.measure.cache import cache_dir
from asvbot.measure.duels import with_fallback_findings
from asvbot.measure.lab import Lab, open_lab
from asvbot.measure.progress import Observer
from asvbot.measure.project import Project
from asvbot.measure.proof import siblings_of, with_proof
from asvbot.model import Case, Family, Report, Verdict
from asvbot.report.templating import OVERRIDES_FOLDER


@dataclass(frozen=True)
class Comparison:
    report: Report
    project: Project

    def template_override(self, name: str) -> str | None:
        text = self.project.repository.read(self.project.base_tip, f"{OVERRIDES_FOLDER}/{name}")
        return text and text.removeprefix("\ufeff")

    def save_for_asv(self, results_dir: Path | None) -> str:
        """Saves asv's result files, by default outside the working tree. Says how to read them."""
        project = self.project
        name = hashlib.sha256(bytes(project.config.path)).hexdigest()[:16]
        home = cache_dir() / "results" / name
        config = save_results(self.report, project.config, project.repository, home, results_dir)
        commits = (commit[:12] for commit in project.commits.values())
        return f"In asv: {shlex.join(['asv', 'compare', '--config', str(config), *commits])}"


def compare(base: str | None, head: str, options: Options, observer: Observer) -> Comparison:
    started = time.monotonic()
    with open_lab(base, head, options, observer) as lab:
        trials = lab.trials()
        witnesses = lab.inspect(trials)
        timed, families = lab.run(trials)
        for name in {case.environment for case in timed if case.verdict is Verdict.UNCHANGED}:
            lab.workshops[name].require_own_sources()

        siblings = siblings_of([*trials, *witnesses])
        proven = {t: with_proof(c, t, siblings[t]) for t, c in zip(trials, timed, strict=True)}
        cases = list(with_fallback_findings(proven, siblings, lab).values())
    cases += [candidate.case for candidate in lab.candidates if not candidate.targets]
    report = _report(lab, options, cases, families, time.monotonic() - started)
    return Comparison(report, lab.project)


def _report(
    lab: Lab, options: Options, cases: list[Case], families: list[Family], seconds: float
) -> Report:
    project, suites = lab.project, lab.suites.values()
    names = {case.name for case in cases}
    benchmarks = {e.benchmark.name: e.benchmark for s in suites for e in s.head.benchmarks}
    repeat = ["asvbot", "compare", project.base.commit[:12], project.head.commit[:12]]
    return Report(
        base=project.base,
        head=project.head,
        machines=(lab.machine,),
        environments=tuple(build.environment for build in lab.builds),
        benchmarks=tuple(benchmarks.values()),
        edited=tuple(sorted(names & set().union(*(suite.edited() for suite in suites)))),
        selection=shlex.join(options.filter_flags()),
        command=shlex.join([*repeat, *options.flags()]),
        seconds=round(seconds, 1),
        families=tuple(families),
        cases=tuple(sorted(cases, key=lambda case: (case.environment, case.name))),
    )
