"""`asvbot history`: the base branch over time."""

import hashlib
import itertools
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from asvbot.commands.compare import history_folders
from asvbot.config.criteria import Criteria
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.github import issues
from asvbot.github.client import Access
from asvbot.history import asv_results
from asvbot.history.timelines import timelines
from asvbot.host.cache import cache_dir
from asvbot.host.child_env import for_asvbot
from asvbot.host.scratch import scratch_folder
from asvbot.judge.decision import decide_run
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import settings_for
from asvbot.names import Names
from asvbot.project.commits import open_project
from asvbot.project.locating import locate
from asvbot.report import templating
from asvbot.report.history import Commit, History, Series
from asvbot.report.next_steps import bisecting
from asvbot.report.store import read_report
from asvbot.stats import changes


def open_issues(found: History, access: Access, repo: str) -> list[str]:
    """One for each place where cases got worse, unless it has one, open or closed."""
    places = defaultdict(list)
    for step in itertools.chain(*found.groups):
        if step.kind != "worse" or step.may_be_undone:
            continue
        # A drift's end moves with every run, so it is known by its case.
        places[step.label if step.change.is_drift else step.bad.commit].append(step)
    template, drafts = templating.environment().get_template("issue.md.j2"), {}
    for name, steps in places.items():
        bisect = bisecting(steps[0].good.commit, steps[0].bad.commit, steps[0].name)
        text = template.render(branch=found.branch, steps=steps, bisect=bisect)
        title, _, body = text.strip().partition("\n")
        drafts[hashlib.sha256(name.encode()).hexdigest()[:16]] = (title, body.strip())
    return issues.open_once(access, repo, drafts)


def history(
    branch: str | None, options: Options, results_dir: Path | None, record: bool, observer: Observer
) -> History:
    location = locate(Path.cwd(), options.config, options.suite)
    with scratch_folder() as scratch:
        project = open_project(location, branch, None, scratch)
    settings = settings_for(project, options, observer)
    folders = [results_dir] if results_dir else history_folders(project, settings)
    asv_results.remove_damaged(asv_results.home_for(project.config, cache_dir()))
    commits = project.repository.first_parents(project.base_tip)
    if record:
        _record(commits, folders[-1], options, for_asvbot([*settings.pass_env, *options.pass_env]))

    criteria, series = Criteria(settings, project.config, options.threshold), []
    log = {
        commit: Commit(commit, day, subject, at)
        for at, (commit, (day, subject)) in enumerate(
            reversed(project.repository.first_parent_log(commits[-1]).items())
        )
    }
    lines = [
        line
        for line in timelines(folders, commits)
        if options.selects_name(line.name, line.params, line.environment)
    ]
    names = Names(lines)
    for line in lines:
        upward = line.unit not in ("seconds", "bytes") and criteria.higher_is_better(
            line.label, line.unit, None
        )
        threshold = criteria.threshold(line.label)
        found = changes.changes_in(line.values, threshold, upward)
        where = line.label, names.of(line), line.machine, line.environment
        along = tuple(log[commit] for commit in line.commits)
        jump = changes.latest_jump(line.values, threshold)
        series.append(Series(*where, line.unit, along, line.values, found, jump))
    if not series:
        raise UsageError(
            f"There are no results for {project.base.ref} in {folders[-1]}. "
            "Record its latest commit with: asvbot history --record"
        )
    return History(project.base.ref, tuple(series), commits)


def _record(commits: list[str], folder: Path, options: Options, environ: dict[str, str]) -> None:
    """In a process with no token, as this one may hold one for the issues."""
    with scratch_folder() as scratch:
        file, tip = scratch / "report.json", commits[-1]
        flags = [
            *options.flags(),
            "--every-case",
            f"--results-dir={folder}",
            f"--rules-from={tip}",
            f"--json={file}",
        ]
        command = [sys.executable, "-Pm", "asvbot", "compare", *flags, commits[-2:][0], tip]
        done = subprocess.run(command, env=environ, stdout=subprocess.PIPE, text=True)
        report = read_report(file) if file.exists() else None
    # An all-clear would be for the last commit alone, and not for all since the last record.
    if done.returncode:
        sys.stderr.write(done.stdout)
    has_results = report and any(case.pairs or case.is_worse for case in report.cases)
    if not (report and has_results and done.returncode == decide_run(report).exit_status):
        raise AsvbotError(f"{tip[:10]} could not be recorded.")
