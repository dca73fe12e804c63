"""One entry of the list, and the two tools run in a clone of it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from asvbot.config.asv_config import load_asv_config
from asvbot.git import Repository
from asvbot.model import SIDES, Frozen, Report, Verdict
from asvbot.project.locating import locate
from asvbot.report.store import read_report

_LIMIT = 1800


class Entry(Frozen):
    repository: str
    base: str = "HEAD~"
    head: str = "HEAD"
    bench: str = ""
    # The suite's own repository.
    suite: str = ""
    # Which config, where there are several.
    config: Path | None = None
    # Releases that stand in for building base and head, as pip names them.
    wheels: tuple[str, str] | None = None
    # What the project said of head: a verdict, by a pattern for the cases.
    reported: dict[str, Verdict] = {}
    # One case, to time the two tools on.
    race: str = ""
    # The folder whose latest changes are replayed.
    package: str = ""
    # Modules of the suite that would stop asv here, as by a download. It runs without them.
    not_for_asv: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str
    seconds: float


@dataclass(frozen=True)
class Clone:
    entry: Entry
    # All that it makes is in here, caches too, so the first run is a cold one.
    folder: Path

    @property
    def git(self) -> Repository:
        return Repository(self.folder / "project")

    @property
    def suite_flags(self) -> list[str]:
        suite = [f"--suite={self.folder / 'suite'}"] if self.entry.suite else []
        return suite + ([f"--config={self.entry.config}"] if self.entry.config else [])

    @property
    def config(self) -> Path:
        suite = str(self.folder / "suite") if self.entry.suite else None
        return locate(self.git.path, self.entry.config, suite).config.path

    def create(self) -> "Clone":
        self.folder.mkdir(parents=True)
        for name, source in {"project": self.entry.repository, "suite": self.entry.suite}.items():
            if source:
                Repository(self.folder).run("clone", "--quiet", "--", source, name)
        self.git.run("checkout", "--quiet", "-b", "measured", self.entry.head)
        return self

    def wheel(self, side: str) -> Path:
        assert self.entry.wheels
        folder, release = self.folder / f"wheel-{side}", self.entry.wheels[SIDES.index(side)]
        if not folder.exists():
            download = ("download", "--no-deps", "--only-binary=:all:", "-d", str(folder), release)
            self.run("pip", *download)
        return next(folder.glob("*.whl"))

    def run(
        self, tool: str, *arguments: str, cwd: Path | None = None, **variables: str
    ) -> Finished:
        path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
        cache = self.folder / f"cache-{tool}"
        variables |= {"PATH": path, "XDG_CACHE_HOME": str(cache), "ASVBOT_CACHE_DIR": str(cache)}
        started = time.monotonic()
        done = subprocess.run(
            ["timeout", str(_LIMIT), sys.executable, "-Pm", tool, *arguments],
            cwd=cwd or self.git.path,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        seconds = time.monotonic() - started
        with (self.folder / "log").open("a") as log:
            print("$", tool, *arguments, f"# {seconds:.1f} s", file=log)
            print(done.stdout, done.stderr, sep="\n", file=log)
        return Finished(done.returncode, done.stdout, done.stderr, seconds)

    def compare(self, *arguments: str) -> tuple[Finished, Report | None]:
        file = self.folder / "report.json"
        file.unlink(missing_ok=True)
        outcome = self.run("asvbot", "compare", *self.suite_flags, *arguments, f"--json={file}")
        return outcome, read_report(file) if file.exists() else None

    def asv(self, *arguments: str) -> Finished:
        if not Path("~/.asv-machine.json").expanduser().exists():
            self.run("asv", "machine", "--yes", cwd=self.config.parent)
        # asv clones the project from the address in a separate suite's config.
        redirect = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{self.git.path}.insteadOf",
            "GIT_CONFIG_VALUE_0": load_asv_config(self.config).repo,
        }
        variables = redirect if self.entry.suite else {}
        return self.run("asv", *arguments, cwd=self.config.parent, **variables)
