"""A repository with an asv suite, and asvbot run on it as a user would."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from asvbot.git import FIXED_IDENTITY, Repository
from asvbot.model import Report
from asvbot.report.store import read_report
from verdicts.subject import IN_THIS_PYTHON


class Library:
    def __init__(self, path: Path, files: Mapping[str, str], **keys: object) -> None:
        """`keys` are for its asv config."""
        self.git = Repository(path)
        config = {"version": 1, "project": "work", "repo": ".", "benchmark_dir": "suite"}
        path.mkdir(parents=True)
        self.git.run("init", "--quiet", "--initial-branch=main")
        text = json.dumps({**config, **IN_THIS_PYTHON, **keys})
        fixed = {"asv.conf.json": text, "suite/__init__.py": ""}
        self.base = self.commit({**fixed, **files})

    def commit(self, files: Mapping[str, str]) -> str:
        for name, text in files.items():
            (self.git.path / name).parent.mkdir(exist_ok=True)
            (self.git.path / name).write_text(text)
        self.git.run("add", "--all")
        self.git.run("commit", "--quiet", "--no-gpg-sign", "-m", "A change", env=FIXED_IDENTITY)
        return self.git.commit("HEAD")

    def check_out(self, commit: str) -> None:
        self.git.run("checkout", "--quiet", "--detach", commit)

    def merge(self, commit: str) -> None:
        self.git.run("merge", "--no-ff", "--no-gpg-sign", "--no-edit", commit, env=FIXED_IDENTITY)

    def compare(self, *flags: str) -> tuple[Report, float, float]:
        """Also the seconds that it took in all, and from the start of the profile."""
        output, started = self.git.path.with_suffix(".json"), time.monotonic()
        command = [sys.executable, "-m", "asvbot", "compare", self.base, "HEAD", *flags]
        output.unlink(missing_ok=True)
        with subprocess.Popen(
            [*command, f"--json={output}"],
            cwd=self.git.path,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            said = [(line, time.monotonic()) for line in process.stderr or ()]
        if not output.exists():
            sys.exit("".join(line for line, _ in said))
        ended = time.monotonic()
        profiled = next((at for line, at in said if line.startswith("Profiling")), ended)
        return read_report(output), ended - started, ended - profiled
