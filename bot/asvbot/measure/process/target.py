"""All that a process has to be told to run one case."""

from collections.abc import Mapping
from dataclasses import dataclass

from asvbot.measure.process.worker.messages import Choice, Entry, Location, Setups
from asvbot.model import SideName


@dataclass(frozen=True)
class SetupCache:
    key: str
    # The benchmark through which it is called.
    location: Location
    timeout: float


@dataclass(frozen=True, slots=True)
class Target:
    # Which of the launchers' sites it runs at: its environment's name, for head's suite.
    site: str
    entry: Entry
    choices: tuple[Choice, ...]
    # What its `asvbot_preload` is given.
    backend: str
    timeout: float
    setup_cache: SetupCache | None
    # The suite's imports, or a test's fixtures, take something that both sides would use.
    sides_meet: bool = False
    # A test that fails if its call is made more often than it asks.
    keeps_count: bool = False
    # It is slow to start, and changes no file and uses no socket meanwhile.
    starts_at_once: bool = False
    setups: Setups = "each"
    # A new process then takes a second to start CUDA.
    has_accelerator: bool = False

    @property
    def module(self) -> str:
        return self.entry.location[0]


Targets = Mapping[SideName, Target]
