"""Each case's values along the base branch, from asv's result files. Machines are never mixed."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import results as asv_results
from asv import util

from asvbot.errors import UsageError
from asvbot.model import label_of


@dataclass(frozen=True)
class Timeline:
    machine: str
    environment: str
    name: str
    params: Mapping[str, str]
    unit: str
    commits: tuple[str, ...]
    values: tuple[float, ...]

    @property
    def label(self) -> str:
        return label_of(self.name, self.params.values())


def timelines(
    folders: Sequence[Path], commits: Sequence[str], machine: str = ""
) -> Iterator[Timeline]:
    """`commits` is the branch, oldest first. A benchmark's older versions are left out."""
    position = {commit: at for at, commit in enumerate(commits)}
    points: dict[tuple[str, str, str, tuple[str, ...]], dict[int, tuple[float, str | None]]] = {}
    described: dict[str, dict[str, Any]] = {}
    for folder in folders:
        described |= _benchmarks(folder)
        for result in _results(folder / machine, {commit[:8] for commit in commits}):
            for name in result.get_all_result_keys() if result.commit_hash in position else ():
                params = result.get_result_params(name)
                values = result.get_result_value(name, params) or ()
                for texts, value in zip(itertools.product(*params), values, strict=False):
                    if isinstance(value, int | float) and math.isfinite(value):
                        key = (result.params["machine"], result.env_name, name, texts)
                        point = (value, result.benchmark_version.get(name))
                        points.setdefault(key, {})[position[result.commit_hash]] = point
    for (where, environment, name, texts), found in sorted(points.items()):
        newest = found[max(found)][1]
        kept = [at for at in sorted(found) if found[at][1] in (newest, None)]
        along = tuple(commits[at] for at in kept), tuple(found[at][0] for at in kept)
        benchmark = described.get(name, {})
        keys = benchmark.get("param_names") or ()
        if len(set(keys)) != len(texts):
            keys = [f"param{n + 1}" for n in range(len(texts))]
        params = dict(zip(keys, texts, strict=False))
        yield Timeline(where, environment, name, params, benchmark.get("unit", "unit"), *along)


def _results(folder: Path, prefixes: set[str]) -> Iterator[asv_results.Results]:
    for root, file, machine in asv_results.iter_results_paths(str(folder)):
        if file[:8] in prefixes:
            try:
                yield asv_results.Results.load(str(Path(root, file)), machine_name=machine)
            except (util.UserError, KeyError, TypeError) as error:
                raise UsageError(f"Cannot read the result {Path(root, file)}: {error}") from error


def _benchmarks(folder: Path) -> dict[str, dict[str, Any]]:
    if not (path := folder / "benchmarks.json").is_file():
        return {}
    try:
        described = util.load_json(str(path))
    except util.UserError as error:
        raise UsageError(str(error)) from error
    return {name: b for name, b in described.items() if isinstance(b, dict)}
