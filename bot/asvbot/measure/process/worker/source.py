"""What the worker needs of a source of cases. `asv_suite` is one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ContextManager, Protocol

from .messages import Attributes, Choice, Location, ModuleListing


class Skipped(Exception):
    """The case has chosen not to run."""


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

    def own_account(self) -> dict[str, Any]:
        """What the suite says of the case's kernels and outputs."""


class Source(Protocol):
    def load(self, module: str | None) -> None: ...

    def list_module(self, module: str) -> ModuleListing: ...

    def make_cache(self, location: Location) -> None:
        """In the working directory, where its cases will be opened."""

    def open(self, location: Location, choices: Sequence[Choice]) -> OpenCase: ...
