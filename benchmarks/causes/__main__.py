"""Run it from the benchmarks folder."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from asvbot.git import FIXED_IDENTITY, Repository
from asvbot.model import Verdict
from asvbot.report.store import read_report
from verdicts.subject import IN_THIS_PYTHON

_OPERATOR = """\
def run(size):
    total = 0
    for n in range({units} * size):
        total += n
    return total
"""
_BENCHMARK = """
from work import op_{n}
def time_op_{n}(size):
    op_{n}.run(size)
time_op_{n}.params = [5, 10, 20, 40, 80]
"""
_CASES_EACH = 5


class Library:
    """One file for each operator, and five cases."""

    def __init__(self, path: Path, operators: int) -> None:
        self.git = Repository(path)
        config = {"version": 1, "project": "work", "repo": ".", "benchmark_dir": "suite"}
        files = {f"work/op_{n}.py": _OPERATOR.format(units=100) for n in range(operators)}
        files |= {f"suite/bench_{n}.py": _BENCHMARK.format(n=n) for n in range(operators)}
        files |= {"work/__init__.py": "", "suite/__init__.py": ""}
        for folder in ("work", "suite"):
            (path / folder).mkdir(parents=True)
        self.git.run("init", "--quiet", "--initial-branch=main")
        self.commit({**files, "asv.conf.json": json.dumps({**config, **IN_THIS_PYTHON})})

    def commit(self, files: dict[str, str]) -> str:
        for name, text in files.items():
            (self.git.path / name).write_text(text)
        self.git.run("add", "--all")
        self.git.run("commit", "--quiet", "--no-gpg-sign", "-m", "A change", env=FIXED_IDENTITY)
        return self.git.commit("HEAD")

    def slow_down(self, operator: int) -> str:
        return self.commit({f"work/op_{operator}.py": _OPERATOR.format(units=110)})

    def asvbot(self, *arguments: str) -> tuple[Path, float]:
        """Its JSON file, and the seconds that it took."""
        output, started = self.git.path.with_suffix(".json"), time.monotonic()
        command = [sys.executable, "-m", "asvbot", *arguments, f"--json={output}"]
        output.unlink(missing_ok=True)
        done = subprocess.run(command, cwd=self.git.path, capture_output=True, text=True)
        if not output.exists():
            sys.exit(done.stderr)
        return output, time.monotonic() - started


def selection(folder: Path, trials: int, rng: random.Random) -> None:
    library, times, found = Library(folder / "wide", operators=200), [], 0
    for operator in rng.sample(range(200), trials):
        library.git.run("checkout", "--quiet", "-B", "change", "main")
        library.slow_down(operator)
        file, seconds = library.asvbot("compare", "main", "--affected-only")
        own = [case for case in read_report(file).cases if case.module == f"bench_{operator}"]
        found += sum(case.verdict is Verdict.SLOWER for case in own)
        times.append(seconds)
    _, whole = library.asvbot("compare", "main")
    typical = statistics.median(times)
    print(f"selection: {typical:.1f} s against {whole:.0f} s for all, {typical / whole:.3f} of it")
    print(f"selection: {found} of {trials * _CASES_EACH} slowed cases found", flush=True)


def bisection(folder: Path, trials: int, rng: random.Random) -> None:
    library, times, right = Library(folder / "long", operators=1), [], 0
    for trial in range(trials):
        library.git.run("checkout", "--quiet", "-B", "change", "main")
        step = rng.randrange(32)
        commits = [
            library.slow_down(0) if at == step else library.commit({"notes": f"{trial} {at}"})
            for at in range(32)
        ]
        file, seconds = library.asvbot("bisect", "main", "HEAD", r"--bench=\(20\)")
        right += json.loads(file.read_text())["culprit"] == commits[step]
        times.append(seconds)
    print(f"bisection: {right} of {trials} right, {statistics.median(times):.0f} s each")


def main() -> None:
    parser = argparse.ArgumentParser("python -m causes", description=__doc__)
    parser.add_argument("--selections", type=int, default=5, help="operators to slow by 10%%")
    parser.add_argument("--bisections", type=int, default=20, help="branches of 32 commits")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for measure, trials in ((selection, options.selections), (bisection, options.bisections)):
            if trials:
                measure(Path(scratch), trials, random.Random(0))


if __name__ == "__main__":
    main()
