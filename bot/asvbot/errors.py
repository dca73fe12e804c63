"""Failures that the user can act on, and the exit status of each."""

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ExitStatus(IntEnum):
    OK = 0
    WORSE = 1
    BAD_USAGE = 2
    UNKNOWN = 3


class AsvbotError(Exception):
    """Shown as one plain message, with no traceback."""

    status = ExitStatus.UNKNOWN


class UsageError(AsvbotError):
    """The command, a file or a setting is wrong: trying again will not help."""

    status = ExitStatus.BAD_USAGE


def first_problem(error: "ValidationError") -> str:
    problem = error.errors(include_url=False)[0]
    where = ".".join(str(part) for part in problem["loc"])
    return f"{where}: {problem['msg']}" if where else problem["msg"]
