"""Compares a pull request in a new clone, in a process that has no token."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from asvbot import interruption
from asvbot.choices import Hardware
from asvbot.config.options import Options
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.errors import AsvbotError, ExitStatus, UsageError
from asvbot.git import Repository
from asvbot.host import disk
from asvbot.host.child_env import for_asvbot
from asvbot.host.scratch import scratch_folder
from asvbot.model import Report
from asvbot.project.checkouts import NO_LFS, Checkouts
from asvbot.project.locating import committed_settings
from asvbot.report.store import read_report

# Told the seconds left, where they are known, about once a second. It may raise to stop the job.
Watch = Callable[[float | None], None]


@dataclass(frozen=True)
class Job:
    repo: str
    number: int
    clone_url: str
    base_branch: str
    commit: str
    # Another ref to compare with. The settings are still the base branch's.
    base: str = ""
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    is_fork: bool = False
    # Where the commit is, if not in the pull request.
    ref: str = ""

    def run(self, options: Options, watch: Watch = lambda seconds_left: None) -> Report:
        # A new clone each time: earlier code could have planted hooks in a kept one.
        with scratch_folder() as scratch, disk.watching(scratch):
            clone, refs = self._clone(scratch), [self.base or self._branch, self.commit]
            report = compare_in(clone, self._branch, ["--", *refs], options, watch, self.is_fork)
        if report.head.commit != self.commit:
            raise AsvbotError(f"The comparison's report is not about {self.commit[:10]}.")
        return report.model_copy(update={"pull_request": f"{self.repo}#{self.number}"})

    @property
    def _branch(self) -> str:
        return f"refs/heads/{self.base_branch}"

    def _clone(self, scratch: Path) -> Repository:
        """With the base branch checked out, so that the asv config in force is that branch's."""
        trusted = ["refs/heads/*", "refs/tags/*"] if self.base else [self._branch]
        refs = [*trusted, self.ref or f"refs/pull/{self.number}/head"]
        clone = clone_at(self._branch, scratch, self.clone_url, refs, self.credentials)
        if not clone.find_commit(self.commit):
            raise AsvbotError(f"{self.commit[:10]} is no longer in the pull request.")
        # Base's build is kept for later runs, so it must be the repository's own code.
        contains = ["for-each-ref", "refs/heads", "refs/tags", "--contains"]
        if self.base and not clone.run(*contains, clone.commit(self.base)):
            raise UsageError(f"The base {self.base!r} is on no branch or tag of {self.repo}.")
        tip = clone.commit(self._branch)
        base = clone.merge_base(clone.commit(self.base) if self.base else tip, self.commit)
        Checkouts(clone, tip, self.credentials).fetch(base, self.commit)
        return clone


def clone_at(
    ref: str, scratch: Path, url: str, refs: Iterable[str], credentials: Mapping[str, str]
) -> Repository:
    """A new clone with `ref` checked out."""
    clone = Repository.fetched(scratch / "clone", url, refs, credentials)
    clone.run("checkout", "--quiet", "--force", "--detach", ref, env=NO_LFS)
    return clone


def settings_at(clone: Repository, ref: str) -> Settings:
    source = f"{SETTINGS_PATH} on {ref.removeprefix('refs/heads/')}"
    return parse_settings(committed_settings(clone, ref), source)


def compare_in(
    clone: Repository,
    rules: str,
    arguments: Sequence[str],
    options: Options,
    watch: Watch = lambda seconds_left: None,
    is_fork: bool = False,
) -> Report:
    """Under the settings of the ref `rules`. The clone's parent folder is ours to write in."""
    settings = settings_at(clone, rules)
    options = replace(options, config=options.config or _config(settings, options.hardware))
    folder, limit = clone.path.parent, settings.bot.time_limit
    flags = [f"--json={folder}/report.json", f"--supervisor={folder}"]
    flags += [f"--rules-from={rules}", *["--sandbox"] * options.sandbox]
    flags += ["--verbose"] * options.verbose
    with subprocess.Popen(
        [sys.executable, "-Pm", "asvbot", "compare", *options.flags(), *flags, *arguments],
        cwd=clone.path,
        env=for_asvbot([*settings.pass_env, *options.pass_env], is_fork),
        stdin=subprocess.PIPE,  # It ends when this closes, even if we are killed.
    ) as process:
        assert process.stdin
        interruption.wind_up_with(process.stdin.close)
        status = _wait(process, folder / "progress", watch, limit)
    late = f"The run passed its time limit, {limit:g} s (`time_limit` under [bot])."
    if (folder / "report.json").exists():  # Told to end, it writes what it has.
        report = read_report(folder / "report.json")
        warnings = (late,) * (status is None) + report.warnings
        return report.model_copy(update={"warnings": warnings})
    if status is None:
        raise AsvbotError(late)
    said = _read(folder / "error")
    kind = UsageError if status == ExitStatus.BAD_USAGE else AsvbotError
    raise kind(said or f"The comparison ended with status {status} and no report.")


def _config(settings: Settings, hardware: Hardware | None) -> Path | None:
    return (hardware is Hardware.GPU and settings.bot.gpu_config) or settings.bot.config


def _wait(
    process: subprocess.Popen[bytes], progress: Path, watch: Watch, limit: float
) -> int | None:
    """The exit status, or None at the limit."""
    deadline = time.monotonic() + limit
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(timeout=1)
        watch(float(left) if (left := _read(progress)) else None)
    return None


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.exists() else ""
