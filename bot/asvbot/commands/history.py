"""`asvbot history`: the base branch over time."""

import hashlib
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.commands.compare import history_folders
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, ExitStatus, UsageError
from asvbot.github import issues
from asvbot.github.client import Access
from asvbot.history.timelines import Timeline, timelines
from asvbot.measure.build.child_env import for_asvbot
from asvbot.measure.build.locating import locate
from asvbot.measure.build.project import open_project
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import settings_for
from asvbot.report import figures, templating
from asvbot.stats import changes


@dataclass(frozen=True)
class Series:
    line: Timeline
    regressions: Sequence[changes.Change]

    @property
    def latest(self) -> str:
        return figures.quantity(self.line.values[-1], self.line.unit)


@dataclass(frozen=True)
class History:
    branch: str
    series: Sequence[Series]

    def render(self, template: str) -> str:
        return templating.environment().get_template(template).render(history=self)

    def open_issues(self, access: Access, repo: str) -> list[str]:
        """One for each place where cases got worse, unless it has one, open or closed."""
        places = defaultdict(list)
        for series in self.series:
            for change in series.regressions:
                line = series.line
                # A drift's end moves with every run, so it is known by its case.
                name = line.label if change.is_drift else line.commits[change.bad]
                places[name].append((line, change))
        jinja, drafts = templating.environment(), {}
        for name, found in places.items():
            text = jinja.get_template("issue.md.j2").render(branch=self.branch, found=found)
            title, _, body = text.strip().partition("\n")
            drafts[hashlib.sha256(name.encode()).hexdigest()[:16]] = (title, body.strip())
        return issues.open_once(access, repo, drafts)


def history(
    branch: str | None, options: Options, results_dir: Path | None, record: bool, observer: Observer
) -> History:
    location = locate(Path.cwd(), options.config, options.suite)
    with tempfile.TemporaryDirectory(prefix="asvbot-") as scratch:
        project = open_project(location, branch, None, Path(scratch))
    settings = settings_for(project, options, observer)
    folders = [results_dir] if results_dir else history_folders(project, settings)
    commits = project.repository.first_parents(project.base_tip)
    if record:
        # In a process with no token, as this one may hold one for the issues.
        flags = [*options.flags(), f"--results-dir={folders[-1]}", f"--rules-from={commits[-1]}"]
        command = [sys.executable, "-Pm", "asvbot", "compare", *flags, commits[-2:][0], commits[-1]]
        env = for_asvbot([*settings.pass_env, *options.pass_env])
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)
        # An all-clear would be for the last commit alone, and not for all since the last record.
        if done.returncode:
            sys.stderr.write(done.stdout)
        if done.returncode > ExitStatus.WORSE:
            raise AsvbotError(f"{commits[-1][:10]} could not be recorded.")
    criteria, series = Criteria(settings, project.config, options.threshold), []
    for line in timelines(folders, commits):
        if options.selects_label(line.label):
            upward = line.unit not in ("seconds", "bytes") and criteria.higher_is_better(
                line.label, line.unit, None
            )
            # These values were taken apart, on other days: a change must stand out of their noise.
            least = max(criteria.threshold(line.label), 3 * changes.noise(line.values))
            series.append(Series(line, changes.regressions(line.values, least, upward)))
    if not series:
        raise UsageError(
            f"There are no results for {project.base.ref} in {folders[-1]}. "
            "Record its latest commit with: asvbot history --record"
        )
    return History(project.base.ref, sorted(series, key=lambda each: not each.regressions))
