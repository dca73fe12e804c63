"""Each case's values along the base branch, from asv's result files. Machines are never mixed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from asv import results as asv_results
from asv import util

from asvbot.errors import UsageError


@dataclass(frozen=True)
class Timeline:
    machine: str
    environment: str
    label: str
    unit: str
    commits: tuple[str, ...]
    values: tuple[float, ...]


def timelines(
    folders: Sequence[Path], commits: Sequence[str], machine: str = ""
) -> Iterator[Timeline]:
    """`commits` is the branch, oldest first. A benchmark's older versions are left out."""
    position = {commit: at for at, commit in enumerate(commits)}
    points: dict[tuple[str, str, str, str], dict[int, tuple[float, str | None]]] = {}
    units: dict[str, str] = {}
    for folder in folders:
        units |= _units(folder)
        for result in _results(folder / machine, {commit[:8] for commit in commits}):
            for name in result.get_all_result_keys() if result.commit_hash in position else ():
                params = result.get_result_params(name)
                values = result.get_result_value(name, params) or ()
                for texts, value in zip(itertools.product(*params), values, strict=False):
                    if isinstance(value, int | float) and math.isfinite(value):
                        label = f"{name}({', '.join(texts)})" if texts else name
                        key = (result.params["machine"], result.env_name, name, label)
                        point = (value, result.benchmark_version.get(name))
                        points.setdefault(key, {})[position[result.commit_hash]] = point
    for (where, environment, name, label), found in sorted(points.items()):
        newest = found[max(found)][1]
        kept = [at for at in sorted(found) if found[at][1] in (newest, None)]
        along = tuple(commits[at] for at in kept), tuple(found[at][0] for at in kept)
        yield Timeline(where, environment, label, units.get(name, "unit"), *along)


def _results(folder: Path, prefixes: set[str]) -> Iterator[asv_results.Results]:
    for root, file, machine in asv_results.iter_results_paths(str(folder)):
        if file[:8] in prefixes:
            try:
                yield asv_results.Results.load(str(Path(root, file)), machine_name=machine)
            except (util.UserError, KeyError, TypeError) as error:
                raise UsageError(f"Cannot read the result {Path(root, file)}: {error}") from error


def _units(folder: Path) -> dict[str, str]:
    if not (path := folder / "benchmarks.json").is_file():
        return {}
    try:
        described = util.load_json(str(path))
    except util.UserError as error:
        raise UsageError(str(error)) from error
    return {name: b.get("unit", "unit") for name, b in described.items() if isinstance(b, dict)}
