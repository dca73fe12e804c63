"""The report file. What it holds may come from a stranger's pull request."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from asvbot.errors import UsageError, first_problem
from asvbot.host.files import write_whole
from asvbot.model import Report, Verdict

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
        report = Report.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            raise UsageError(f"{path} is not in report format 1. Try a newer asvbot.") from error
        raise UsageError(f"{path} is not an asvbot report: {first_problem(error)}") from error
    # What older reports call left out passed the check as `unaffected` does.
    unaffected = {"verdict": Verdict.UNAFFECTED}
    cases = (each.model_copy(update=unaffected) if each.left_out else each for each in report.cases)
    return report.model_copy(update={"cases": tuple(cases)})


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
