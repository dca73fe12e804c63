"""The report file. What it holds may come from a stranger's pull request."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from asvbot.errors import AsvbotError, UsageError, first_problem
from asvbot.model import Report

MOST_BYTES = 256 * 2**20


def read_report(path: Path) -> Report:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the report {path}: {error.strerror}.") from error
    return report_from(content, path)


def report_from(content: bytes, path: object) -> Report:
    """`path` names it in errors."""
    if len(content) > MOST_BYTES:
        raise UsageError(f"{path} is over the limit for a report, {MOST_BYTES >> 20} MiB.")
    try:
        return Report.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            raise UsageError(f"{path} is not in report format 1. Try a newer asvbot.") from error
        raise UsageError(f"{path} is not an asvbot report: {first_problem(error)}") from error


def write_report(report: Report, path: Path) -> None:
    write_whole(path, _json(report))


def report_bytes(report: Report) -> bytes:
    return "".join(_json(report)).encode()


def _json(report: Report) -> Iterator[str]:
    """A case a line, so that a large report is never in memory twice."""
    keys = report.model_dump(mode="json", exclude={"cases"})
    yield json.dumps(keys).removesuffix("}") + ', "cases": ['
    for position, case in enumerate(report.cases):
        yield ("," if position else "") + "\n" + case.model_dump_json()
    yield "\n]}\n"


def require_writable(*paths: Path | None) -> None:
    """Finds a bad output path before the measuring, not after."""
    for path in filter(None, paths):
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
            raise UsageError(f"Cannot write {path}: check {nearest}.")


def is_replaceable(path: Path) -> bool:
    """Devices, pipes and links, /dev/stdout among them, must be written to and not replaced."""
    return not path.is_symlink() and (path.is_file() or not path.exists())


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """An interruption leaves the file as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}") if is_replaceable(path) else path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise AsvbotError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            if draft != path:
                draft.unlink()
