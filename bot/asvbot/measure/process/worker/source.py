"""What the worker needs of a source of cases. `asv_suite` and `pytest_suite` are two."""

from __future__ import annotations

import os
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, ContextManager, Protocol

from .messages import Attributes, Choice, Location, ModuleListing, Notes

# In the text of an object, it differs from one process to the next.
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_WORKER = os.path.dirname(__file__)
# The files whose frames tell a suite's author nothing.
MACHINERY = re.compile(
    r"/(measure/process/worker|asv_runner|_pytest|pluggy|importlib)/"
    r"|/contextlib\.py$|^<frozen importlib"
)


class Skipped(Exception):
    """The case has chosen not to run."""


class Failed(Exception):
    """Its text says it all, and needs no traceback."""


class Instrument(Protocol):
    def measure(self, calls: int) -> float:
        """Between a set-up and a teardown: the seconds that `calls` calls take, or a value."""


class OpenCase(Protocol):
    @property
    def instrument(self) -> Instrument: ...

    @property
    def sets_up_each_call(self) -> bool: ...

    @property
    def is_on_wall_clock(self) -> bool: ...

    def set_up(self) -> ContextManager[None]:
        """Tears down at its end."""

    def attributes(self) -> Attributes:
        """While set up, since that may change them."""

    def call(self) -> None:
        """Once and unmeasured, while set up."""

    def inputs(self) -> list[object]:
        """While set up: all that a call is given."""

    def own_account(self) -> dict[str, Any]:
        """What the suite says of the case's kernels and outputs."""


class Source(Protocol):
    def is_own(self, file: str) -> bool:
        """Whether a module's file is the suite's, and so rightly the same on both sides."""

    def load(self, module: str | None) -> None: ...

    def list_module(self, module: str) -> ModuleListing: ...

    def make_cache(self, location: Location) -> None:
        """In the working directory, where its cases will be opened."""

    def run(
        self,
        location: Location,
        choices: Sequence[Choice],
        keeps_count: bool,
        serve: Callable[[OpenCase], None],
    ) -> Notes:
        """`serve` returns once the bot is done with the case, or raises what the case did."""


def from_the_suite(error: BaseException) -> TracebackType | None:
    """Its traceback from the suite's first frame, if it has one."""
    start = error.__traceback__
    while start and MACHINERY.search(start.tb_frame.f_code.co_filename):
        start = start.tb_next
    return start


def traceback_of(error: BaseException) -> str:
    """With the suite's frames alone, unless the fault is the worker's own."""
    whole = traceback.TracebackException.from_exception(error)
    is_ours = not from_the_suite(error) and whole.stack[-1].filename.startswith(_WORKER)
    each: traceback.TracebackException | None = whole
    while each and not is_ours:
        each.stack[:] = [frame for frame in each.stack if not MACHINERY.search(frame.filename)]
        each = each.__cause__ or each.__context__
    return "".join(whole.format())


def aliased(text: str, aliases: Mapping[str, str]) -> str:
    """A parameter's text, without the folders of one side alone."""
    for folder in sorted(aliases, key=len, reverse=True):
        text = text.replace(folder, aliases[folder])
    return text.encode(errors="backslashreplace").decode()


def repeat_of(repeat: Any) -> tuple[int, int, float | None] | None:
    """From any of the forms that asv's attribute has."""
    if isinstance(repeat, (tuple, list)):
        return int(repeat[0]), int(repeat[1]), float(repeat[2])
    return (int(repeat), int(repeat), None) if repeat else None
