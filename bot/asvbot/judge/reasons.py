"""What in one run's results stands in the way of a pass."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from asvbot.choices import Size
from asvbot.judge import acceptances
from asvbot.model import Case, Family, FindingKind, Report, Verdict
from asvbot.names import digest
from asvbot.stats.sequential import FEWEST_PAIRS

# `unnamed` stands for regressions whose cases are no longer known.
Regression = Literal["fault", "intermittent", "slowdown", "finding", "shift", "import", "unnamed"]
# About one case.
CaseDoubt = Literal["probably-slower", "flaky", "unbounded", "not-compared"]
# About a whole run. `partial`: no run of every case has counted for this commit.
RunDoubt = Literal["no-result", "not-installed", "nothing-compared", "partial"]

_COMPARED = (
    *(Verdict.UNCHANGED, Verdict.UNAFFECTED, Verdict.FASTER, Verdict.SLOWER, Verdict.INCONCLUSIVE),
)


class Reason(NamedTuple):
    """A tuple, because hundreds of them have to fit in a comment."""

    kind: Regression | CaseDoubt | RunDoubt
    key: str = ""
    # None where it is not known.
    size: Size | None = None
    on_gpu: bool = False
    # What `accept` would add to the acceptances.
    limit: float = 0.0
    limit_key: str = ""
    name: str = ""

    @property
    def is_regression(self) -> bool:
        return self.kind in get_args(Regression)

    @property
    def is_slowdown(self) -> bool:
        return self.kind in ("slowdown", "shift")

    @property
    def is_about_case(self) -> bool:
        """Its key is then the case's id."""
        return bool(self.key) and self.kind not in (
            "shift",
            "import",
            "unnamed",
            *get_args(RunDoubt),
        )

    @property
    def is_about_run(self) -> bool:
        return self.kind in get_args(RunDoubt)


@dataclass(frozen=True)
class Scope:
    """What a run was asked to measure, and so what it can settle."""

    size: Size = Size.QUICK
    is_filtered: bool = False
    # Against another base it can neither blame the pull request nor clear it.
    has_other_base: bool = False
    # Under looser rules than the project's it can blame, and not clear.
    is_loose: bool = False
    gpu_backends: Collection[str] = ()

    def on_gpu(self, row: Case | Family) -> bool:
        return row.backend in self.gpu_backends

    def used_gpu(self, report: Report) -> bool:
        return any(self.on_gpu(c) and c.verdict is not Verdict.SKIPPED for c in report.cases)


def regressions_in(report: Report, scope: Scope) -> Iterator[Reason]:
    """The worst first."""
    worse = sorted((c for c in report.cases if c.is_worse), key=lambda case: -case.magnitude)
    used_gpu = scope.used_gpu(report)
    for case in worse:
        if kind := _fault_in(case):
            yield _about(case, kind, scope, used_gpu)
        if case.verdict is Verdict.SLOWER and not case.accepted:
            yield _slowdown("slowdown", case, case.label, scope)
    for family in report.families:
        if family.verdict is Verdict.SLOWER and not family.accepted:
            yield _slowdown("shift", family, f"{family.module}*", scope)
    for each in (each for each in report.imports if each.is_worse):
        key = digest("import", each.environment, each.package)
        yield Reason("import", key, name=f"import {each.package}")


def doubts_in(report: Report, scope: Scope, accepted: Mapping[str, float]) -> Iterator[Reason]:
    for problem in report.problems:
        yield no_result(problem)
    for each in report.not_installed:
        yield Reason("not-installed", digest(each.path))
    used_gpu = scope.used_gpu(report)
    for case in report.cases:
        if kind := doubt_about(case, accepted):
            yield _about(case, kind, scope, used_gpu)
    # A shard may have got no case that runs here, and a filter may have been meant for others.
    is_part = report.shard or scope.is_filtered or report.problems
    if not (is_part or any(map(was_compared, report.cases))):
        yield Reason("nothing-compared")


def no_result(problem: str) -> Reason:
    return Reason("no-result", digest(problem))


def was_compared(case: Case) -> bool:
    return case.verdict in _COMPARED or bool(case.pairs)


def doubt_about(case: Case, accepted: Mapping[str, float] = {}) -> CaseDoubt | None:
    """A slowdown that was `accepted` up to some size may be that large again."""
    if case.is_worse:
        return None
    if case.is_flaky_on_head:
        return "flaky"
    if case.verdict is Verdict.INCONCLUSIVE:
        # Fewer pairs can agree and still have missed a cost that only some processes pay.
        has_bound = not 0 < len(case.pairs) < FEWEST_PAIRS
        is_accepted = has_bound and case.most_loss <= accepted.get(acceptances.identity(case), 0)
        if case.is_probably_slower and not is_accepted:
            return "probably-slower"
        if not (is_accepted or (has_bound and case.most_loss <= 1 + case.loss_bound)):
            return "unbounded"
    is_missing = case.verdict is Verdict.NOT_RUN
    return "not-compared" if is_missing or {"time", "head"} & set(case.unchecked) else None


def _fault_in(case: Case) -> Regression | None:
    if case.verdict is Verdict.BROKEN:
        return "fault"
    if case.has(FindingKind.FAILS_ON_HEAD):
        return "intermittent"
    return "finding" if case.has_fault else None


def _about(case: Case, kind: Regression | CaseDoubt, scope: Scope, used_gpu: bool) -> Reason:
    # A row for a whole module or environment does not tell which job it is from.
    on_gpu = scope.on_gpu(case) if case.backend or case.pairs else used_gpu
    return Reason(kind, acceptances.identity(case), scope.size, on_gpu, name=case.label)


def _slowdown(kind: Regression, row: Case | Family, name: str, scope: Scope) -> Reason:
    key, (limit_key, limit) = acceptances.identity(row), acceptances.acceptance(row)
    limit_key *= limit_key != key
    return Reason(kind, key, scope.size, scope.on_gpu(row), limit, limit_key, name)
