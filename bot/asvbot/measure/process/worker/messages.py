"""What requests and replies are made of. Both ends import this file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, Optional, Tuple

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
# When `setup` runs: before each call, once for all, or once with a fork for each call.
Setups = Literal["each", "once", "fork"]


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
    has_setup: bool = False
    shares_process: bool = False
    # Backends, each with the one whose preload and processes serve it too.
    preload_as: tuple[tuple[str, str], ...] = ()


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
    # One thread computed throughout, and its clock can leave out the waits for its core.
    only_computes: bool = False
    has_threads: bool = False


@dataclass(frozen=True)
class Inspected:
    # Most of it is the suite's own word, which `inspection.Account` checks.
    account: dict[str, Any]
    attributes: Attributes
    # Of the last call, and of the `setup` before it if each call has one.
    usage: Usage
    setup_seconds: float | None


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
    # The top-level names of all its modules.
    modules: list[str]
    # The packages' own.
    submodules: list[str]
    # On a free-threaded build.
    has_gil_back: bool


@dataclass(frozen=True)
class Remains:
    """What a process has left for others to find."""

    # The paths of the files that it wrote, by keys that are equal for one file.
    files: dict[str, str]
    has_server: bool
    # It has changed no file and used no socket.
    is_contained: bool = False
    has_accelerator: bool = False


@dataclass(frozen=True)
class Stacks:
    """`profiling` says how the two differ. `spied` is from so many samples, and may be empty."""

    fine: Shares
    spied: Shares
    samples: int
    # By name, why a sampler that was needed could not be used.
    refusals: dict[str, str]
