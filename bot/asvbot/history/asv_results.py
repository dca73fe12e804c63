"""Saves a report as asv's result files, for `asv compare`, `asv show` and `asv publish`."""

import hashlib
import itertools
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.config import Config
from asv.machine import Machine as AsvMachine
from asv.results import Results
from asv.runner import BenchmarkResult
from filelock import FileLock

from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import AsvbotError
from asvbot.git import Repository
from asvbot.host.files import write_whole
from asvbot.host.scratch import scratch_folder
from asvbot.model import SIDES, Benchmark, Case, Environment, Report, SideName, Verdict
from asvbot.stats.pairs import per_process

_FAILS_ON = {
    Verdict.BROKEN: {"head"},
    Verdict.FIXED: {"base"},
    Verdict.FAILED: {"base", "head"},
}


def home_for(config: SuiteConfig, cache: Path) -> Path:
    return cache / "results" / hashlib.sha256(bytes(config.path)).hexdigest()[:16]


def remove_damaged(home: Path, pattern: str = "*.json") -> None:
    """From the cache's own results, so that they are made again. Never from a user's."""
    for file in (home / "results").rglob(pattern):
        try:
            json.loads(file.read_bytes())
        except ValueError:
            file.unlink(missing_ok=True)


def save(
    report: Report, config: SuiteConfig, repository: Repository, home: Path, folder: Path | None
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
    with FileLock(home / "lock"), _drafts_for(folder) as drafts:
        for name in ("benchmarks", report.base.commit[:8], report.head.commit[:8]):
            remove_damaged(home, f"{name}*.json")
        machine.save(str(drafts))
        _save_benchmarks(report.benchmarks, folder, drafts)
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
            results.save(str(drafts))
        keys = config.keys_for_asv() | {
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


@contextmanager
def _drafts_for(folder: Path) -> Iterator[Path]:
    """asv writes over a file in place, so a kill or a full disk would cost what it held."""
    with scratch_folder() as drafts:
        try:
            yield drafts
        except util.UserError as error:
            raise AsvbotError(f"Cannot add to the results in {folder}: {error}") from error
        for file in drafts.rglob("*.json"):
            write_whole(folder / file.relative_to(drafts), [file.read_text("utf-8")])


def _branches(report: Report, repository: Repository) -> list[str]:
    """`asv publish` plots only the commits that are on one of the config's branches."""
    sides = (report.base, report.head)
    return list(dict.fromkeys(s.ref if repository.object_id(s.ref) else s.commit for s in sides))


def _description(benchmark: Benchmark) -> dict[str, Any]:
    return benchmark.model_dump(mode="json")


def _save_benchmarks(benchmarks: Sequence[Benchmark], folder: Path, drafts: Path) -> None:
    path = Benchmarks.get_benchmark_file_path(str(folder))
    known = util.load_json(path, Benchmarks.api_version) if Path(path).exists() else {}
    for benchmark in benchmarks:
        known[benchmark.name] = known.get(benchmark.name, {}) | _description(benchmark)
    util.write_json(Benchmarks.get_benchmark_file_path(str(drafts)), known, Benchmarks.api_version)


def _add_cases(results: Results, report: Report, environment: Environment, side: SideName) -> None:
    cases = {
        (case.name, tuple(case.params.values())): case
        for case in report.cases
        if case.environment == environment.name and case.verdict is not Verdict.UNAFFECTED
    }
    names = {name for name, _ in cases}
    for benchmark in (each for each in report.benchmarks if each.name in names):
        keys, stored = list(itertools.product(*benchmark.params)), _stored(results, benchmark)
        row = [cases.get((benchmark.name, key)) for key in keys]
        # Only a finished measurement may replace a value.
        better = {key for key, case in zip(keys, row, strict=True) if _is_measured(case)}
        selected = {at for at, key in enumerate(keys) if row[at] and key not in stored - better}
        # asv drops the values of another version, and of parameters that are no longer listed.
        is_same = results.benchmark_version.get(benchmark.name) == benchmark.version
        if selected and stored <= (set(keys) if is_same else better):
            result, samples, number = zip(*(_cell(benchmark, c, side) for c in row), strict=True)
            results.add_result(
                _description(benchmark),
                BenchmarkResult(result, samples, number, errcode=0, stderr="", profile=None),
                record_samples=True,
                selected_idx=selected,
            )


def _is_measured(case: Case | None) -> bool:
    return bool(case and case.pairs and case.verdict is not Verdict.INCONCLUSIVE)


def _stored(results: Results, benchmark: Benchmark) -> set[tuple[str, ...]]:
    """The parameters that already have a value."""
    if benchmark.name not in results.get_all_result_keys():
        return set()
    params = results.get_result_params(benchmark.name)
    values = results.get_result_value(benchmark.name, params) or ()
    both = zip(itertools.product(*params), values, strict=False)
    return {key for key, value in both if not util.is_na(value)}


def _cell(
    benchmark: Benchmark, case: Case | None, side: SideName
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
