"""Which cases the last run in a repository left undecided, and which was its worst."""

import json
from pathlib import Path

from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.host.cache import cache_dir
from asvbot.host.files import write_whole
from asvbot.model import Report, Verdict
from asvbot.names import digest, id_of


def record(folder: Path, report: Report, of_last_run: str) -> None:
    """A run of some of the last one's cases leaves the rest of that one to choose from."""
    if of_last_run == "worst":
        return
    undecided = [case for case in report.cases if case.verdict is Verdict.INCONCLUSIVE]
    worse = sorted(
        (case for case in report.cases if case.is_worse), key=lambda case: -case.magnitude
    )
    kept = _read(folder) if of_last_run else {}
    kept["undecided"] = [id_of(*case.id) for case in undecided]
    kept["worst"] = kept.get("worst") or [id_of(*case.id) for case in worse[:1]]
    write_whole(_file(folder), [json.dumps(kept)])


def ids_of(folder: Path, which: str) -> list[str]:
    if not (kept := _read(folder)):
        raise UsageError(f"--{which} follows an `asvbot compare` here, and there has been none.")
    if not kept[which]:
        what = "undecided case" if which == "undecided" else "case that got worse"
        raise UsageError(f"The last run here had no {what}, so --{which} selects nothing.")
    return kept[which]


def _file(folder: Path) -> Path:
    return cache_dir() / "last-runs" / f"{digest(str(Repository.containing(folder).path))}.json"


def _read(folder: Path) -> dict[str, list[str]]:
    file = _file(folder)
    return json.loads(file.read_bytes()) if file.exists() else {}
