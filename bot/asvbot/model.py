"""The types that pass between layers. Those under `Report` are also its stored form."""

from array import array
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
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

Ratio = Annotated[float, Field(gt=0)]
Side = Literal["base", "head"]
SIDES: tuple[Side, Side] = ("base", "head")

# A case's environment, its name, and its parameters other than the backend.
Operation = tuple[str, str, tuple[tuple[str, str], ...]]
# Cases that differ in this parameter never share a process, and stand side by side in tables.
BACKEND_PARAM = "backend"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Verdict(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    UNCHANGED = "unchanged"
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
    BACKEND_LOST = "backend-lost"
    BACKEND_GAINED = "backend-gained"
    KERNEL_CHANGED = "kernel-changed"
    NEW_REORDERS = "new-reorders"
    OUTPUT_DIFFERS = "output-differs"
    SLOWER_THAN_FALLBACK = "slower-than-fallback"


# Any other kind, even one from a later release, counts against head.
_REMARKS = (
    FindingKind.RARE_SLOW_CALLS,
    FindingKind.BACKEND_GAINED,
    FindingKind.KERNEL_CHANGED,
    FindingKind.NEW_REORDERS,
    FindingKind.SLOWER_THAN_FALLBACK,
)


class Outcome(StrEnum):
    """What a whole report amounts to."""

    WORSE = "worse"
    UNMEASURED = "unmeasured"
    INCOMPLETE = "incomplete"
    CLEAR = "clear"


class Size(StrEnum):
    QUICK = "quick"
    FULL = "full"
    LARGE = "large"


class Hardware(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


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

    round: int
    calls: int = 1
    base: Samples
    head: Samples
    # The part of each sample spent waiting for a core that another process held.
    base_waits: Samples = Field(default_factory=lambda: array("d"))
    head_waits: Samples = Field(default_factory=lambda: array("d"))
    # Whether each side had a slot with the CPU to itself throughout.
    cpu_bound: bool = False
    pinned: bool = False


class Case(Frozen):
    """One benchmark with one value for each parameter, in one environment."""

    name: str
    params: Mapping[str, str] = {}
    environment: str = ""
    machine: str = ""
    unit: str = "seconds"
    higher_is_better: bool = False
    threshold: float = 0.02

    verdict: Verdict = Verdict.INCONCLUSIVE
    ratio: Ratio | None = None
    interval: tuple[Ratio, Ratio] | None = None
    base: float | None = None
    head: float | None = None
    findings: tuple[Finding, ...] = ()
    detail: str = ""
    # How often one call runs each kernel, on the sides that were inspected.
    kernels: Mapping[Side, Mapping[str, int]] = {}
    work: Work | None = None
    pairs: tuple[Pair, ...] = ()

    @property
    def label(self) -> str:
        """asv's full name for the case, which `--bench` searches."""
        return f"{self.name}({', '.join(self.params.values())})" if self.params else self.name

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

    def has(self, kind: FindingKind) -> bool:
        return any(finding.kind == kind for finding in self.findings)

    @property
    def is_worse(self) -> bool:
        worse_verdict = self.verdict in (Verdict.SLOWER, Verdict.BROKEN)
        return worse_verdict or any(finding.is_worse for finding in self.findings)


class Family(Frozen):
    """A shift that many cases share. An empty `module` is the whole suite."""

    module: str
    backend: str = ""
    environment: str = ""
    cases: int
    verdict: Verdict
    ratio: Ratio
    interval: tuple[Ratio, Ratio]


class Revision(Frozen):
    commit: str
    ref: str = ""


class Machine(Frozen):
    name: str
    os: str = ""
    arch: str = ""
    cpu: str = ""
    cores: str = ""
    ram: str = ""


class Environment(Frozen):
    """One entry of asv's matrix."""

    name: str
    python: str = ""
    requirements: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    # Package name to its version on base and on head, where those differ.
    package_changes: Mapping[str, tuple[str | None, str | None]] = {}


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
    machines: tuple[Machine, ...] = ()
    environments: tuple[Environment, ...] = ()
    benchmarks: tuple[Benchmark, ...] = ()
    # Benchmarks whose own code head changes: both sides ran head's version.
    edited: tuple[str, ...] = ()
    # The filters in force, as flags. Empty when the whole suite ran.
    selection: str = ""
    command: str = ""
    seconds: float = 0.0
    families: tuple[Family, ...] = ()
    cases: tuple[Case, ...]

    @property
    def outcome(self) -> Outcome:
        verdicts = {case.verdict for case in self.cases}
        family_verdicts = {family.verdict for family in self.families}
        undecided = {Verdict.INCONCLUSIVE, Verdict.FAILED, Verdict.NOT_RUN}
        if any(case.is_worse for case in self.cases) or Verdict.SLOWER in family_verdicts:
            return Outcome.WORSE
        if verdicts <= undecided | {Verdict.SKIPPED}:
            return Outcome.UNMEASURED
        compared = verdicts & {Verdict.UNCHANGED, Verdict.FASTER}
        if (verdicts | family_verdicts) & undecided or not compared:
            return Outcome.INCOMPLETE
        return Outcome.CLEAR
