"""Saves a report as asv's result files, for `asv compare`, `asv show` and `asv publish`."""

import hashlib
import itertools
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.config import Config
from asv.machine import Machine as AsvMachine
from asv.results import Results
from asv.runner import BenchmarkResult
from filelock import FileLock

from asvbot.config.asv_config import AsvConfig, read_with_asv
from asvbot.git import Repository
from asvbot.model import SIDES, Benchmark, Case, Environment, Report, Side, Verdict
from asvbot.stats.pairs import per_process

_FAILS_ON = {
    Verdict.BROKEN: {"head"},
    Verdict.FIXED: {"base"},
    Verdict.FAILED: {"base", "head"},
}


def home_for(config: AsvConfig, cache: Path) -> Path:
    return cache / "results" / hashlib.sha256(bytes(config.path)).hexdigest()[:16]


def save(
    report: Report, config: AsvConfig, repository: Repository, home: Path, folder: Path | None
) -> Path:
    """Adds to what `folder` holds, and returns a config in `home` that points asv there."""
    folder = (folder or home / "results").resolve()
    (facts,) = report.machines
    machine = AsvMachine()
    vars(machine).update(
        machine=facts.name,
        os=facts.os,
        arch=facts.arch,
        cpu=facts.cpu,
        num_cpu=facts.cores,
        ram=facts.ram,
    )
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        machine.save(str(folder))
        _save_benchmarks(report.benchmarks, folder)
        for environment, side in itertools.product(report.environments, SIDES):
            commit = getattr(report, side).commit
            results = Results(
                {**vars(machine), "python": environment.python, **environment.requirements},
                dict(environment.requirements),
                commit,
                1000 * int(repository.run("log", "-1", "--format=%at", commit).split()[-1]),
                environment.python,
                environment.name,
                dict(environment.variables),
            )
            results.load_data(str(folder))
            _add_cases(results, report, environment, side)
            results.save(str(folder))
        keys = vars(read_with_asv(config.path)) | {
            "repo": str(repository.path),
            "dvcs": "git",
            "branches": _branches(report, repository),
            "results_dir": str(folder),
            "html_dir": str(home / "html"),
            "env_dir": str(home / "env"),
            "plugins": [],
            "environment_type": "existing",
        }
        util.write_json(str(home / "asv.conf.json"), keys, Config.api_version)
    return home / "asv.conf.json"


def _branches(report: Report, repository: Repository) -> list[str]:
    """`asv publish` plots only the commits that are on one of the config's branches."""
    sides = (report.base, report.head)
    return list(dict.fromkeys(s.ref if repository.object_id(s.ref) else s.commit for s in sides))


def _description(benchmark: Benchmark) -> dict[str, Any]:
    return benchmark.model_dump(mode="json")


def _save_benchmarks(benchmarks: Sequence[Benchmark], folder: Path) -> None:
    path = Benchmarks.get_benchmark_file_path(str(folder))
    known = util.load_json(path, Benchmarks.api_version) if Path(path).exists() else {}
    for benchmark in benchmarks:
        known[benchmark.name] = known.get(benchmark.name, {}) | _description(benchmark)
    util.write_json(path, known, Benchmarks.api_version)


def _add_cases(results: Results, report: Report, environment: Environment, side: Side) -> None:
    cases = {
        (case.name, tuple(case.params.values())): case
        for case in report.cases
        if case.environment == environment.name and not case.left_out
    }
    names = {name for name, _ in cases}
    for benchmark in (each for each in report.benchmarks if each.name in names):
        row = [cases.get((benchmark.name, key)) for key in itertools.product(*benchmark.params)]
        # A run that was cut short must not replace what a finished one has measured.
        measured = _measured(results, benchmark)
        selected = {
            index
            for index, case in enumerate(row)
            if case and not (case.verdict is Verdict.INCONCLUSIVE and index in measured)
        }
        if selected:
            result, samples, number = zip(*(_cell(benchmark, c, side) for c in row), strict=True)
            results.add_result(
                _description(benchmark),
                BenchmarkResult(result, samples, number, errcode=0, stderr="", profile=None),
                record_samples=True,
                selected_idx=selected,
            )


def _measured(results: Results, benchmark: Benchmark) -> set[int]:
    """The cases that already have a value, from this version of the benchmark."""
    if (benchmark.name, benchmark.version) not in results.benchmark_version.items():
        return set()
    values = results.get_result_value(benchmark.name, _description(benchmark)["params"]) or ()
    return {at for at, value in enumerate(values) if value is not None and not math.isnan(value)}


def _cell(
    benchmark: Benchmark, case: Case | None, side: Side
) -> tuple[float | None, list[float] | None, int | None]:
    """asv's result, samples and number. To asv, None is a failure and NaN a skip."""
    if case and side in _FAILS_ON.get(case.verdict, ()):
        return None, None, None
    if not case or not case.pairs:
        return math.nan, None, None
    # asv takes samples for independent, so it gets one for each process.
    samples = per_process(case.pairs)[SIDES.index(side)]
    if benchmark.type != "time":
        return statistics.median(samples), None, None
    return statistics.median(samples), samples, case.pairs[0].calls
