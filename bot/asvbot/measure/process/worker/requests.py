"""What the bot asks of a worker, each with the type of its reply.

The server goes by their names alone: making these classes would take a fifth of its start.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Dict, Generic, List, Optional, TypeVar

from .messages import (
    Attributes,
    Choice,
    Imported,
    Inspected,
    Leftovers,
    Location,
    ModuleListing,
    Notes,
    Placement,
    Remains,
    Setups,
    Slot,
    Stacks,
    Usage,
)

Reply = TypeVar("Reply")


class Request(Generic[Reply]):
    pass


@dataclass(frozen=True)
class UseSuite(Request[None]):
    folder: str
    # Folders of one side alone, and what to call each in a parameter's text.
    aliases: dict[str, str]
    # These overrule every benchmark's own.
    attributes: dict[str, Any]


@dataclass(frozen=True)
class UseTests(Request[None]):
    """In place of `UseSuite`, for pytest. It starts in `folder`, which is in `tree`."""

    tree: str
    folder: str
    # Those in the tree that are the suite's. All other code is to be this side's own.
    own_paths: list[str]
    checkout: str
    # Empty where nothing is built.
    site_packages: str
    # The top-level names there that were built from the repository.
    built: list[str]
    paths: list[str]
    arguments: list[str]
    aliases: dict[str, str]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class WatchVariables(Request[None]):
    """Notes in `folder`, until the warm-up is over, those that the packages find unset."""

    folder: str
    packages: list[str]


@dataclass(frozen=True)
class StartTrace(Request[None]):
    """Forks go on with it. The first two are as `plan.Differences` has them."""

    roots: dict[str, str]
    own: list[str]
    follows_calls: bool
    # By a library's path, the addresses of its functions.
    functions: dict[str, list[int]]


@dataclass(frozen=True)
class EndTrace(Request[Optional[Dict[str, Any]]]):
    """Gives the fields of a `plan.Trace`, if there was one."""


@dataclass(frozen=True)
class Fork(Request[int]):
    """Comes with the new process's socket and log. Gives its pid."""

    folder: str


@dataclass(frozen=True)
class Reap(Request[int]):
    """Gives a fork's exit status."""

    pid: int
    spare_its_children: bool


@dataclass(frozen=True)
class Load(Request[None]):
    """Imports a module of the suite: its package if that is "", or all of it if None."""

    module: str | None
    preload: tuple[str, str] | None = None
    backend: str = ""


@dataclass(frozen=True)
class WhyNotFork(Request[str]):
    """Empty if forks of this process would be as good as new ones."""


@dataclass(frozen=True)
class ListModule(Request[ModuleListing]):
    module: str


@dataclass(frozen=True)
class WatchRemains(Request[None]):
    """It slows the process a little, for good."""

    addresses_too: bool = False


@dataclass(frozen=True)
class FindRemains(Request[Remains]):
    pass


@dataclass(frozen=True)
class MakeCache(Request[None]):
    location: Location


@dataclass(frozen=True)
class Open(Request[None]):
    location: Location
    choices: tuple[Choice, ...]
    seed: int
    keeps_count: bool = False


@dataclass(frozen=True)
class Finish(Request[Notes]):
    """Lets a test run on to its end. The process can then open another case."""


@dataclass(frozen=True)
class TakeValue(Request[float]):
    pass


@dataclass(frozen=True)
class WarmUp(Request[Attributes]):
    setups: Setups = "each"


@dataclass(frozen=True)
class TrySetups(Request[List[Setups]]):
    """Those of the ways that give each call the same input as a new `setup` would."""

    wanted: list[Setups]
    packages: list[str]


@dataclass(frozen=True)
class UseSetups(Request[None]):
    """For a case that is warm already."""

    setups: Setups


@dataclass(frozen=True)
class Pin(Request[None]):
    core: int


@dataclass(frozen=True)
class TimeSlot(Request[Slot]):
    calls: int
    lead_in: int = 0


@dataclass(frozen=True)
class Probe(Request[Usage]):
    calls: int
    placement: Placement
    lead_in: int = 0


@dataclass(frozen=True)
class Inspect(Request[Inspected]):
    outputs_folder: str
    # To meet what only a later call does.
    calls_on: bool


@dataclass(frozen=True)
class StartProfile(Request[None]):
    calls: int
    threaded: bool
    by_cpu: bool
    perf: bool


@dataclass(frozen=True)
class Profile(Request[None]):
    seconds: float
    placement: Placement


@dataclass(frozen=True)
class EndProfile(Request[Stacks]):
    seconds: float
    py_spy: str
    # The other threads' share of the CPU time, with no sampler to disturb them.
    of_helpers: float


@dataclass(frozen=True)
class TimeKernels(Request[Dict[str, float]]):
    calls: int


@dataclass(frozen=True)
class FindLeftovers(Request[Leftovers]):
    pass


@dataclass(frozen=True)
class FindImports(Request[Imported]):
    packages: list[str]
    checkout: str | None


@dataclass(frozen=True)
class TimeImports(Request[List[str]]):
    package: str
    submodules: list[str]
