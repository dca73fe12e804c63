"""The types that pass between layers. Those under `Report` are also its stored form."""

import math
import re
import shlex
from array import array
from collections.abc import Collection, Mapping
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

# Packed doubles: as Python floats, the samples of a large suite would take four times the memory.
if TYPE_CHECKING:
    Samples: TypeAlias = array[float]
else:
    Samples = Annotated[
        array,
        GetPydanticSchema(
            lambda _type, _handler: core_schema.no_info_after_validator_function(
                lambda values: array("d", values),
                core_schema.list_schema(core_schema.float_schema(allow_inf_nan=False)),
                serialization=core_schema.plain_serializer_function_ser_schema(list),
            )
        ),
    ]


def storable(text: Any) -> Any:
    """Python keeps a byte that is not UTF-8 as a character that no file can hold."""
    return text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text


# From a command line, a file name or another program.
Text = Annotated[str, BeforeValidator(storable)]
Ratio = Annotated[float, Field(gt=0)]
SideName = Literal["base", "head"]
SIDES: tuple[SideName, SideName] = ("base", "head")

# A case's environment, its name, and its parameters other than the backend.
Operation = tuple[str, str, tuple[tuple[str, str], ...]]
# Cases that differ only in this parameter stand side by side in tables.
BACKEND_PARAM = "backend"
# The most jobs in one matrix of GitHub Actions.
MOST_SHARDS = 256
# The `detail` of a case that more time would have decided.
OUT_OF_TIME = (OUT_OF_BUDGET := "The budget ran out.", STOPPED := "The run was stopped.")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class CaseId(NamedTuple):
    """The same on both sides, and in every process and run."""

    environment: str
    label: str


class Verdict(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    UNCHANGED = "unchanged"
    UNAFFECTED = "unaffected"
    INCONCLUSIVE = "inconclusive"
    ADDED = "added"
    REMOVED = "removed"
    BROKEN = "broken"
    FIXED = "fixed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_RUN = "not-run"

    @property
    def is_alarm(self) -> bool:
        return self in (Verdict.SLOWER, Verdict.FASTER)


class FindingKind(StrEnum):
    RARE_SLOW_CALLS = "rare-slow-calls"
    THREAD_LEFT_RUNNING = "thread-left-running"
    FAILS_SOMETIMES = "fails-sometimes"
    FAILS_ON_HEAD = "fails-on-head"
    BACKEND_LOST = "backend-lost"
    BACKEND_GAINED = "backend-gained"
    KERNEL_CHANGED = "kernel-changed"
    NEW_REORDERS = "new-reorders"
    OUTPUT_DIFFERS = "output-differs"
    SLOWER_THAN_FALLBACK = "slower-than-fallback"
    MEMORY_GREW = "memory-grew"
    MEMORY_OVER_THRESHOLD = "memory-over-threshold"
    GARBAGE_GREW = "garbage-grew"
    CODE_MOVED = "code-moved"
    KNOWN_NOISY = "known-noisy"
    REGRESSED_ON_BASE = "regressed-on-base"


# Any other kind, even one from a later release, counts against head.
_REMARKS = (
    FindingKind.RARE_SLOW_CALLS,
    FindingKind.FAILS_SOMETIMES,
    FindingKind.BACKEND_GAINED,
    FindingKind.KERNEL_CHANGED,
    FindingKind.NEW_REORDERS,
    FindingKind.SLOWER_THAN_FALLBACK,
    FindingKind.MEMORY_GREW,
    FindingKind.GARBAGE_GREW,
    FindingKind.CODE_MOVED,
    FindingKind.KNOWN_NOISY,
    FindingKind.REGRESSED_ON_BASE,
)


class Finding(Frozen):
    # Any text, so that a report with kinds from a later release still opens.
    kind: str
    detail: str = ""
    # Base has the same fault, so head is not to blame.
    on_base: bool = False

    @property
    def is_worse(self) -> bool:
        return self.kind not in _REMARKS and not self.on_base


class Work(Frozen):
    """What one call gets done: so many FLOP, B, tokens or images."""

    amount: Annotated[float, Field(gt=0)]
    unit: str


class Pair(Frozen):
    """One case in one pair of fresh processes. `base[i]` and `head[i]` ran back to back."""

    # Pairs of one round are forks of the same two parents.
    round: int
    # In each sample, which is in seconds per call.
    calls: int = 1
    base: Samples
    head: Samples
    # The part of each sample spent waiting for a core that another process held.
    base_waits: Samples = Field(default_factory=lambda: array("d"))
    head_waits: Samples = Field(default_factory=lambda: array("d"))
    # Whether each side had a slot with the CPU to itself throughout.
    cpu_bound: bool = False
    pinned: bool = False
    # Its processes may have run other cases before.
    shared: bool = False
    # Only in older reports: calls ran in slices, and the samples are their CPU time over this.
    slowing: Ratio | None = None


class Culprit(Frozen):
    """The slowdown came after `good`, and by `bad`. With one commit, that is `bad`."""

    good: str
    bad: str
    commits: int = 1
    subject: str = ""
    # Its part of the slowdown.
    share: float | None = None
    # `bad` is a merge, and neither of its branches is slow alone.
    only_merged: bool = False
    # Of the packages that it moves, those that did it, with their two versions.
    packages: Mapping[str, tuple[str | None, str | None]] = {}


class Frame(Frozen):
    """A function or a kernel, and its seconds in one call on each side."""

    name: str
    base: float
    head: float
    # Its place in a flame graph, whose frames are listed parent first.
    depth: int = 0
    # Its file in the repository, and the first and last of its lines that head changes.
    path: str = ""
    lines: tuple[int, int] | None = None
    # A hotspot's part of the slowdown, and the function below it where most of that goes.
    share: float | None = None
    callee: str = ""


class Cause(Frozen):
    # The commit that added the most, and any others that added a part.
    culprit: Culprit | None = None
    other_culprits: tuple[Culprit, ...] = ()
    # The functions that gained the time, each with its own part of the slowdown.
    hotspots: tuple[Frame, ...] = ()
    # Why a profile has none: "spread" or "not-found".
    no_hotspot: str = ""
    # A function that lost as much time, so that work may only have moved.
    relieved: str = ""
    # The same slowdown, by oneDNN's clock.
    kernels: tuple[Frame, ...] = ()
    flames: tuple[Frame, ...] = ()
    problems: tuple[str, ...] = ()


class Against(Frozen):
    """Head against one of the report's further references."""

    commit: str
    verdict: Verdict
    ratio: Ratio | None = None
    interval: tuple[Ratio, Ratio] | None = None
    pairs: tuple[Pair, ...] = ()


def percent_change(ratio: float) -> str:
    """No gain is rounded to -100%."""
    percent = 100 * (ratio - 1)
    if percent >= 1e7:
        return f"{percent:+.1e}%"
    decimals = 0 if percent >= 99.95 else min(6, max(1, -math.floor(math.log10(ratio)) - 1))
    return f"{percent:+z,.{decimals}f}%"


def label_of(name: str, values: Collection[str]) -> str:
    return f"{name}({', '.join(values)})" if values else name


class Case(Frozen):
    """One benchmark with one value for each parameter, in one environment."""

    name: str
    params: Mapping[str, str] = {}
    environment: str = ""
    machine: str = ""
    unit: str = "seconds"
    higher_is_better: bool = False
    # A fraction, as `max_loss` is.
    threshold: float = 0.02
    # What the base branch's asv config sets for it, which the publisher cannot look up.
    asv_threshold: float | None = None
    max_loss: float = 0.1
    # What a pytest test says of itself on head: up to 50 items, and texts of 500 characters.
    group: str = ""
    extra_info: Mapping[str, bool | int | float | str] = {}

    verdict: Verdict = Verdict.INCONCLUSIVE
    ratio: Ratio | None = None
    interval: tuple[Ratio, Ratio] | None = None
    base: float | None = None
    head: float | None = None
    findings: tuple[Finding, ...] = ()
    detail: Text = ""
    # How often one call runs each kernel, on the sides that were inspected.
    kernels: Mapping[SideName, Mapping[str, int]] = {}
    work: Work | None = None
    # The bytes that one call adds to its process's peak.
    memory: Mapping[SideName, int] = {}
    # The checks that it should have had and did not. docs/report.md lists them.
    unchecked: tuple[str, ...] = ()
    # A maintainer has accepted this slowdown.
    accepted: bool = False
    # Why it had to be timed: the first thing that it was seen to run, of those that differ.
    reached_by: Text = ""
    # Only in older reports: it is `not-run` since the diff does not reach it.
    left_out: bool = False
    cause: Cause | None = None
    against: tuple[Against, ...] = ()
    # Its latest values on the base branch, oldest first, from this machine.
    history: tuple[float, ...] = ()
    pairs: tuple[Pair, ...] = ()

    def with_findings(self, *findings: Finding) -> "Case":
        return self.model_copy(update={"findings": (*self.findings, *findings)})

    @property
    def label(self) -> str:
        """asv's full name for the case, which `--bench` searches."""
        return label_of(self.name, self.params.values())

    @property
    def id(self) -> CaseId:
        return CaseId(self.environment, self.label)

    @property
    def module(self) -> str:
        return self.name.partition(".")[0]

    @property
    def backend(self) -> str:
        return self.params.get(BACKEND_PARAM, "").strip("'\"")

    @property
    def operation(self) -> Operation:
        """Equal for the cases that differ only in their backend."""
        params = tuple(item for item in self.params.items() if item[0] != BACKEND_PARAM)
        return self.environment, self.name, params

    @property
    def is_environment(self) -> bool:
        """The row stands for all the cases of an environment that could not be built."""
        return not self.environment and bool(re.match("an environment$|environment ", self.name))

    @property
    def least_loss(self) -> float:
        """The factor by which it is worse, at the better end of its interval. Else 0."""
        if not self.interval:
            return 0.0
        return 1 / self.interval[1] if self.higher_is_better else self.interval[0]

    @property
    def most_loss(self) -> float:
        """The same at the worse end."""
        if not self.interval:
            return math.inf
        return 1 / self.interval[0] if self.higher_is_better else self.interval[1]

    @property
    def loss_bound(self) -> float:
        """The loss that has to be ruled out, where there is no verdict."""
        return max(self.max_loss, self.threshold)

    @property
    def is_probably_slower(self) -> bool:
        """Its own interval says so, but the test that allows for the run's many cases does not."""
        return self.verdict is Verdict.INCONCLUSIVE and self.least_loss > 1 + self.threshold

    @property
    def magnitude(self) -> float:
        """A case with no ratio, a broken one say, outranks any ratio."""
        return abs(math.log(self.ratio)) if self.ratio else math.inf

    def has(self, kind: FindingKind) -> bool:
        return any(finding.kind == kind for finding in self.findings)

    @property
    def is_flaky_on_head(self) -> bool:
        """It failed in none of base's processes, and in too few of head's to rule out chance."""
        return any(f.kind == FindingKind.FAILS_SOMETIMES and not f.on_base for f in self.findings)

    @property
    def has_fault(self) -> bool:
        """A finding that fails the check, and cannot be accepted."""
        return any(finding.is_worse for finding in self.findings)

    @property
    def is_worse(self) -> bool:
        worse_verdict = self.verdict in (Verdict.SLOWER, Verdict.BROKEN) and not self.accepted
        return worse_verdict or self.has_fault


class Family(Frozen):
    """A shift that many cases share. An empty `module` is the whole suite."""

    module: str
    backend: str = ""
    environment: str = ""
    cases: int
    verdict: Verdict
    ratio: Ratio
    interval: tuple[Ratio, Ratio]
    accepted: bool = False
    # As I/N, where only that shard's cases were judged together.
    shard: Annotated[str, Field(pattern=r"^([0-9]{1,3}/[0-9]{1,3})?$")] = ""


class Overall(Frozen):
    """The geometric mean of timed cases' ratios: of a module, a backend, or with neither all."""

    module: str = ""
    backend: str = ""
    cases: int
    slower: int
    faster: int
    ratio: Ratio
    interval: tuple[Ratio, Ratio]


class ImportCost(Frozen):
    module: Text
    imported_by: Text = ""
    # What it adds on head.
    seconds: float


class ImportTime(Frozen):
    """The seconds that a new interpreter takes to import one of the project's packages."""

    package: Text
    environment: str = ""
    # It goes on to import those that the suite uses.
    with_submodules: bool = False
    base: float
    head: float
    # Empty unless it has clearly grown.
    brought_by: tuple[ImportCost, ...] = ()
    is_worse: bool = False


class Shard(Frozen):
    """One of `count` parts of a suite, counted from 1."""

    number: Annotated[int, Field(ge=1, le=MOST_SHARDS)]
    count: Annotated[int, Field(ge=1, le=MOST_SHARDS)]
    # Equal for shards that were cut from the same cases.
    listing: str = ""

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


class Revision(Frozen):
    commit: str
    ref: Text = ""


class Card(Frozen):
    """A GPU, in nvidia-smi's words. What it does not tell is empty."""

    name: Text = ""
    driver: Text = ""
    # As the measuring ended, and the highest that it can have.
    sm_clock: Text = ""
    top_sm_clock: Text = ""
    memory_clock: Text = ""
    top_memory_clock: Text = ""
    compute_mode: Text = ""

    @property
    def is_exclusive(self) -> bool:
        """Only one process at a time can use it."""
        return self.compute_mode.startswith("Exclusive")


class Machine(Frozen):
    name: Text
    os: Text = ""
    arch: str = ""
    cpu: Text = ""
    cores: str = ""
    ram: str = ""
    cards: tuple[Card, ...] = ()


class Environment(Frozen):
    """One entry of asv's matrix."""

    name: str
    python: str = ""
    requirements: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    # Package name to its version on base and on head, where those differ.
    package_changes: Mapping[str, tuple[str | None, str | None]] = {}
    # For each side: a lock file's path, or "index", "config" or "existing".
    versions_from: Mapping[SideName, Text] = {}


class NotInstalled(Frozen):
    """A file that head changes, with no effect on what was installed."""

    path: Text
    # For a pin or a lock: what each side asks for, and the version that both have.
    package: Text = ""
    base: Text = ""
    head: Text = ""
    installed: Text = ""


class Benchmark(Frozen):
    """A function of the suite, as asv describes it."""

    name: str
    type: str
    unit: str
    version: str
    param_names: tuple[str, ...] = ()
    params: tuple[tuple[str, ...], ...] = ()
    code: str = ""


class Report(Frozen):
    format: Literal[1] = 1
    base: Revision
    head: Revision
    # The commits of `--also`, and the previous attempt.
    references: tuple[Revision, ...] = ()
    # Where the sides were given a Python, packages or variables: each one's name.
    conditions: Mapping[SideName, Text] = {}
    # Where base is the latest release: its tag.
    release: Text = ""
    # Where the suite has a repository of its own: its commit, and its address as `ref`.
    suite: Revision | None = None
    # As OWNER/NAME#N, where it was measured for one.
    pull_request: str = ""
    # Parts of the run that have no cases to show, such as a machine's job that failed.
    problems: tuple[Text, ...] = ()
    not_installed: tuple[NotInstalled, ...] = ()
    warnings: tuple[Text, ...] = ()
    machines: tuple[Machine, ...] = ()
    environments: tuple[Environment, ...] = ()
    # The config lists these too, and by default one Python is measured.
    other_pythons: tuple[str, ...] = ()
    benchmarks: tuple[Benchmark, ...] = ()
    # Benchmarks whose own code head changes: both sides ran head's version.
    edited: tuple[str, ...] = ()
    # Benchmarks that base's own suite does not have.
    added: tuple[str, ...] = ()
    # The filters in force, as flags. Empty when the whole suite ran.
    selection: Text = ""
    command: Text = ""
    # The settings in force, in percent.
    memory_threshold: float | None = None
    import_threshold: float | None = None
    shard: Shard | None = None
    seconds: float = 0.0
    families: tuple[Family, ...] = ()
    # The whole run's first. Empty with fewer than two timed cases.
    overall: tuple[Overall, ...] = ()
    imports: tuple[ImportTime, ...] = ()
    cases: tuple[Case, ...]

    def flag(self, name: str) -> tuple[str, ...]:
        """The values that the run was given for `--name`."""
        words, prefix = [], f"--{name}="
        with suppress(ValueError):
            words = shlex.split(f"{self.selection} {self.command}")
        return tuple(dict.fromkeys(w.removeprefix(prefix) for w in words if w.startswith(prefix)))
