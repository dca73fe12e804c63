"""Plain asv is the oracle: generated suites run under both. ASVBOT_SEEDS=N tries more."""

import itertools
import json
import math
import os
import sys

import pytest

from tests.support.projects import run_asv
from tests.support.suites import Generator

pytestmark = pytest.mark.slow


def calls_in(folder):
    """What each process called, in the order of its last cycle of set-up, call and teardown."""
    logs = (file.read_text().splitlines() for file in folder.iterdir())
    return {tuple(dict.fromkeys(reversed(lines)))[::-1] for lines in logs}


def results_of_asv(project):
    (file,) = project.path.glob("results/*/*-*.json")
    listing = json.loads((project.path / "results/benchmarks.json").read_text())
    for name, (values, *_) in json.loads(file.read_text())["results"].items():
        cases = list(itertools.product(*listing[name]["params"]))
        for params, value in zip(cases, values or [None] * len(cases), strict=True):
            yield (name, params), outcome(name, value)


def outcome(name, value):
    if value is None or math.isnan(value):
        return "failed" if value is None else "skipped"
    return value if name.rpartition(".")[2].startswith(("track_", "mem_")) else "measured"


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASVBOT_SEEDS", 2))))
def test_a_generated_suite_means_what_it_does_to_asv(project, tmp_path, monkeypatch, seed):
    generator = Generator(seed)
    project.configure(branches=["main"])
    project.write({f"benchmarks/{name}.py": generator.module() for name in ("suite", "other")})
    commit = project.branch()
    for folder in ("asv", "ours"):
        (tmp_path / folder).mkdir()
    report = project.compare("--threshold=1000", env={"ASV_CALLS": str(tmp_path / "ours")}).report

    monkeypatch.setenv("ASV_CALLS", str(tmp_path / "asv"))
    monkeypatch.setenv("ASV_PYTHONPATH", str(project.path))
    flags = [f"--python={sys.executable}", f"--set-commit-hash={commit}", "-a", "rounds=1"]
    assert run_asv("run", *flags, cwd=project.path).returncode in (0, 2)

    ours = {
        (case.name, tuple(case.params.values())): (
            outcome(case.name, case.head) if case.pairs else case.verdict
        )
        for case in report.cases
    }
    assert ours == dict(results_of_asv(project))
    assert calls_in(tmp_path / "ours") == calls_in(tmp_path / "asv")
