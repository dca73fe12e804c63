"""What `asvbot backends` has measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from asvbot.model import Case, FindingKind, Machine, Verdict
from asvbot.report.rows import mark_of
from asvbot.stats.speedups import MARGIN


@dataclass(frozen=True, slots=True)
class Measured:
    # Its `base` is the baseline's time.
    case: Case
    # Empty where it has none, as the baseline itself has not.
    baseline: str = ""
    is_fallback: bool = False
    clock: str = ""
    first_call: float | None = None
    threads: int | None = None
    # Of its first output.
    dtype: str = ""
    # The backend that its output was held against, and the largest difference.
    reference: str = ""
    error: float | None = None
    why_unchecked: str = ""

    @property
    def outcome(self) -> str:
        """docs/kernels.md lists them."""
        case = self.case
        if case.has(FindingKind.OUTPUT_DIFFERS):
            return "wrong"
        if case.verdict is Verdict.SKIPPED:
            return "skipped"
        if case.verdict in (Verdict.FAILED, Verdict.BROKEN, Verdict.FIXED, Verdict.ADDED):
            return "failed"
        if self.why_unchecked:
            return "failed"
        if not self.baseline:
            return "timed"
        words = {Verdict.FASTER: "faster", Verdict.SLOWER: "slower", Verdict.UNCHANGED: "same"}
        return words.get(case.verdict, "undecided")

    @property
    def problem(self) -> str:
        """Why it is `wrong` or `failed`, in a line."""
        findings = (f.detail for f in self.case.findings if f.kind == FindingKind.OUTPUT_DIFFERS)
        said = next(findings, "") or self.why_unchecked or self.case.detail or self.outcome
        return said.strip().rpartition("\n")[2] * (self.outcome in ("wrong", "failed"))

    @property
    def speed_up(self) -> float | None:
        is_fit = self.baseline and not self.problem
        return 1 / self.case.ratio if is_fit and self.case.ratio else None

    @property
    def interval(self) -> tuple[float, float] | None:
        bounds = self.case.interval
        return (1 / bounds[1], 1 / bounds[0]) if bounds and self.speed_up else None

    @property
    def mark(self) -> str:
        return mark_of(self.case)

    @property
    def loses_to_fallback(self) -> bool:
        return self.is_fallback and self.outcome == "slower" and (self.case.ratio or 0) > MARGIN


@dataclass(frozen=True)
class Survey:
    commit: str
    is_uncommitted: bool
    machine: Machine
    versions: Sequence[str]
    measured: Sequence[Measured]
    # Modules and environments whose cases could not be listed.
    failures: Sequence[Case] = ()
    was_stopped: bool = False
