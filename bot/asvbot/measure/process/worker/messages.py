"""What the bot asks of a worker, and what comes back. Both ends import this file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Dict, Generic, Literal, Optional, Tuple, TypeVar

Reply = TypeVar("Reply")

# A module, a class in it if there is one, and a function.
Location = Tuple[str, Optional[str], str]
# One parameter's value: its text, its position, and how many values the parameter has.
Choice = Tuple[str, int, int]
# A function's name, its file as it is imported or compiled, and the line that it is at.
Call = Tuple[str, str, int]
# Stacks, outermost call first, each with its share of the time.
Shares = Tuple[Tuple[Tuple[Call, ...], float], ...]
# Where the other threads may run: anywhere, anywhere but on the main one's core, or only there.
Placement = Literal["free", "apart", "together"]


@dataclass(frozen=True)
class Entry:
    """A benchmark, and how a worker finds and runs it."""

    name: str
    type: str
    unit: str
    version: str
    code: str
    param_names: tuple[str, ...]
    params: tuple[tuple[str, ...], ...]
    # For each value, what is left of it when its text cannot be relied on.
    param_kinds: tuple[tuple[str, ...], ...]
    location: Location
    is_timed: bool
    is_inspectable: bool
    timeout: float | None
    cache_key: str | None
    cache_timeout: float | None
    higher_is_better: bool | None
    # The module and name of its `asvbot_preload`.
    preload: tuple[str, str] | None
    # The positions of the values that go together, where that may not be all of them.
    combinations: tuple[tuple[int, ...], ...] | None = None
    # It is pytest's, and has its outcome only at `Finish`.
    is_test: bool = False


@dataclass(frozen=True)
class ModuleListing:
    entries: tuple[Entry, ...]
    submodules: tuple[str, ...]
    # By name, with the reason: benchmarks that cannot be made, and those that only look like one.
    errors: dict[str, str]
    lookalikes: dict[str, str]
    # By name, with the reason: what pytest did not collect, whether or not it has benchmarks.
    uncollected: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Notes:
    """What a test has said of itself."""

    group: str
    extra_info: dict[str, bool | int | float | str]


@dataclass(frozen=True)
class Attributes:
    """What a benchmark asks of its timing. None leaves the choice to us."""

    number: int | None = None
    repeat: tuple[int, int, float | None] | None = None
    warmup_time: float | None = None
    sample_time: float | None = None

    @property
    def wants_first_call(self) -> bool:
        """asv then makes no call outside the samples."""
        return self.warmup_time == 0 and self.number is not None


@dataclass(frozen=True)
class Slot:
    """Totals over some calls. `seconds` is by the benchmark's timer; `elapsed` includes `setup`."""

    seconds: float
    waited: float
    wall: float
    cpu: float
    elapsed: float
    # CPU seconds of other threads and of children, `setup` included.
    helpers: float = 0.0


@dataclass(frozen=True)
class Usage:
    """What a slot used besides the main thread, `setup` included."""

    slot: Slot
    # CPU seconds of the threads that outlast the slot, and of those that do not.
    lasting_threads: float
    passing_threads: float
    waited_for_cores: float
    has_children: bool
    has_written: bool


@dataclass(frozen=True)
class Leftovers:
    """What a process holds once its case is over."""

    thread_running: bool
    accelerator: bool
    share_of_memory: float


@dataclass(frozen=True)
class Imported:
    """The files that the project's packages came from, and whether any came from a checkout."""

    files: dict[str, str]
    uses_checkout: bool


@dataclass(frozen=True)
class Remains:
    """What a process has left for others to find."""

    # The paths of the files that it wrote, by keys that are equal for one file.
    files: dict[str, str]
    has_server: bool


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
class Trace(Request[None]):
    """Notes from now on, in forks too, which of the repository's `paths` run."""

    paths: list[str]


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
    """Lets a test run on to its end."""


@dataclass(frozen=True)
class TakeValue(Request[float]):
    pass


@dataclass(frozen=True)
class WarmUp(Request[Attributes]):
    pass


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


@dataclass(frozen=True)
class Inspect(Request[Dict[str, Any]]):
    """Most of the reply is the suite's own word, which `inspection.Account` checks."""

    outputs_folder: str


@dataclass(frozen=True)
class Stacks:
    """`profiling` says how the two differ. `spied` is from so many samples, and may be empty."""

    fine: Shares
    spied: Shares
    samples: int
    # By name, why a sampler that was needed could not be used.
    refusals: dict[str, str]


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
