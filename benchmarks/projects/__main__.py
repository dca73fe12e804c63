"""Run it from the benchmarks folder. It resumes: delete a result's file to take it again."""

import argparse
import shutil
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from asvbot.model import Frozen
from projects.checks import Answers, examine
from projects.clone import Clone, Entry
from projects.race import Times, race

T = TypeVar("T", bound=Frozen)


def _kept(folder: Path, entry: Entry, kind: type[T], measure: Callable[[Clone], T]) -> T:
    file = folder.with_name(f"{folder.name}.json")
    if not file.exists():
        shutil.rmtree(folder, ignore_errors=True)
        file.write_text(measure(Clone(entry, folder).create()).model_dump_json())
    return kind.model_validate_json(file.read_text())


def _row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _header(*cells: str) -> None:
    print()
    _row(cells)
    _row(["---"] * len(cells))


def print_tables(entries: Mapping[str, Entry], folder: Path) -> None:
    _header("project", "environment", "runs", "cases listed", "head against itself", "reported")
    for name, entry in entries.items():
        _row([name, *_kept(folder / name, entry, Answers, examine).model_dump().values()])
    _header("project", "cold", "asv, cold", "warm", "asv, warm")
    for name, entry in entries.items():
        if entry.race:
            times = _kept(folder / f"{name}-race", entry, Times, race)
            _row([name, *(f"{seconds:.1f} s" for seconds in times.model_dump().values())])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m projects", description=__doc__)
    parser.add_argument("list", type=Path, help="a TOML file, with a table for each project")
    parser.add_argument("folder", type=Path, help="for the clones and the results")
    parser.add_argument("names", nargs="*", help="only these projects")
    given = parser.parse_args()
    listed = tomllib.loads(given.list.read_text("utf-8-sig"))
    entries = {name: Entry.model_validate(listed[name]) for name in given.names or listed}
    print_tables(entries, given.folder.resolve())


if __name__ == "__main__":
    main()
