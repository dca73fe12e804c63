"""Whether a pull request may merge: a pure function of the results and acceptances so far.

A regression stands until its own case is measured again and cleared, or accepted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from asvbot.config.settings import Settings
from asvbot.github.memory import Coverage, Memory, Regression
from asvbot.model import Case, Family, Outcome, Report, Size, Verdict
from asvbot.report import accepting

_MOST_NAMED, _LONGEST_NAME = 3, 100
_PASSING = ("all", "enough")
_RUNS_ON_HEAD = {Verdict.UNCHANGED, Verdict.FASTER, Verdict.SLOWER, Verdict.FIXED, Verdict.ADDED}
# There was nothing to decide about these.
_NOT_COUNTED = {Verdict.SKIPPED, Verdict.ADDED, Verdict.REMOVED, Verdict.FIXED}


@dataclass(frozen=True)
class Scope:
    """What a run was asked to measure."""

    size: Size = Size.QUICK
    is_filtered: bool = False
    # Against another base it can neither blame the pull request nor clear it.
    has_other_base: bool = False

    @classmethod
    def of(cls, report: Report) -> "Scope":
        size = next((each for each in Size if each in report.flag("size")), Size.QUICK)
        return cls(size, report.selection not in ("", "--hardware=cpu"))


def ruling(memory: Memory, commit: str) -> Coverage | str:
    """`worse`; or how much is known of the commit, where `all` and `enough` pass."""
    if memory.standing:
        return "worse"
    if memory.result_commit != commit:
        return ""
    is_short = memory.last_coverage in ("too-little", "no-result")
    return memory.last_coverage if is_short else memory.coverage


def blocks(memory: Memory, commit: str) -> bool:
    """Whether what is known, or a run that is still open, speaks against a passing check."""
    run = memory.run
    if memory.standing or (run and run.commit == commit and run.phase == "open"):
        return True
    return memory.result_commit == commit and ruling(memory, commit) not in _PASSING


def after_lost_result(memory: Memory) -> Memory:
    """For a pull request with our label: the comment was deleted, or could not be edited."""
    run = memory.run
    if memory == Memory():
        return memory.having(standing=(Regression("unnamed"),))
    if run and run.phase == "open" and not memory.standing:
        lost = Regression("unnamed", "", run.size, run.on_gpu)
        return memory.having(standing=(lost,), worse_since=run.id)
    return memory


def after_new_base(memory: Memory, commit: str) -> Memory:
    """Nothing that was measured against the former base branch lets the commit pass."""
    run = memory.run and memory.run.model_copy(update={"phase": "cancelled"})
    return memory.having(run=run, seen="", result_commit=commit, coverage="", last_coverage="")


def after_result(
    memory: Memory, commit: str, result: Report | str, scope: Scope, settings: Settings
) -> Memory:
    """`result` is for the pull request's head, and has the acceptances applied."""
    if scope.has_other_base:
        return memory
    coverage: Coverage = "no-result"
    if isinstance(result, Report):
        evidence = _Evidence(result, scope, settings)
        coverage = evidence.coverage
        left = [each for each in memory.standing if not evidence.settles(each)]
        memory = memory.having(standing=_bounded([*left, *evidence.regressions()]))
        if not scope.is_filtered:
            # A slowdown that has gone needs accepting again if it comes back.
            memory = memory.having(accepted=accepting.still_needed(result, memory.accepted))
    earlier = memory.coverage if memory.result_commit == commit else ""
    whole = earlier if scope.is_filtered else coverage
    return memory.having(result_commit=commit, coverage=whole, last_coverage=coverage)


def after_late_result(memory: Memory, report: Report, scope: Scope, settings: Settings) -> Memory:
    """An older commit's result can add regressions, and clears none."""
    if scope.has_other_base:
        return memory
    found = _Evidence(report, scope, settings).regressions()
    return memory.having(standing=_bounded([*memory.standing, *found]))


def after_accepting(memory: Memory) -> Memory:
    accepted = dict(memory.accepted)
    for each in acceptable(memory):
        key = each.limit_key or each.key
        accepted[key] = max(each.limit, accepted.pop(key, 0))
    standing = tuple(each for each in memory.standing if each.kind != "slowdown")
    return memory.having(standing=standing, accepted=accepting.newest(accepted))


def acceptable(memory: Memory) -> list[Regression]:
    return [each for each in memory.standing if each.kind == "slowdown"]


@dataclass(frozen=True)
class _Evidence:
    report: Report
    scope: Scope
    settings: Settings

    @property
    def coverage(self) -> Coverage:
        report = self.report
        if report.problems or all(case.verdict is Verdict.SKIPPED for case in report.cases):
            return "no-result"
        # Thousands of decided CPU cases say nothing for ten on the GPU.
        if not all(map(self._is_enough, self._by_hardware.values())):
            return "too-little"
        return "enough" if report.undecided or report.outcome is Outcome.INCOMPLETE else "all"

    def regressions(self) -> Iterator[Regression]:
        """The worst first."""
        size, has_gpu = self.scope.size, True in self._by_hardware
        worse = (case for case in self.report.cases if case.is_worse)
        for case in sorted(worse, key=lambda case: -case.magnitude):
            if case.verdict is Verdict.BROKEN or any(f.is_worse for f in case.findings):
                # A row for a whole module or environment does not tell which job it is from.
                on_gpu = self._on_gpu(case) if case.backend else has_gpu
                yield Regression("fault", accepting.identity(case), size, on_gpu, name=case.label)
            if case.verdict is Verdict.SLOWER and not case.accepted:
                yield self._slowdown(case, case.label)
        for family in self.report.families:
            if family.verdict is Verdict.SLOWER and not family.accepted:
                yield self._slowdown(family, f"{family.module}*")

    def settles(self, regression: Regression) -> bool:
        """It is gone, or `regressions` has it anew."""
        if regression.size not in (None, self.scope.size):
            return False
        case = self._cases.get(regression.key)
        if regression.kind == "slowdown":
            if case is None:
                return self._settles_family(regression.key)
            return case.verdict in (Verdict.UNCHANGED, Verdict.FASTER, Verdict.SLOWER)
        if case is None:  # Such as the row of a module that imports again.
            is_whole = not self.scope.is_filtered and self.coverage in _PASSING
            is_listed = not any(each.is_environment for each in self.report.cases)
            return is_whole and is_listed and (not regression.on_gpu or True in self._by_hardware)
        runs = case.verdict in _RUNS_ON_HEAD and not case.is_flaky_on_head
        return runs or case.verdict in (Verdict.BROKEN, Verdict.REMOVED)

    def _settles_family(self, key: str) -> bool:
        members = [case for case in self._families.get(key, ()) if self._counts(case)]
        is_whole = not (self.scope.is_filtered or self.report.problems)
        in_doubt = (f for f in self.report.families if f.verdict is Verdict.INCONCLUSIVE)
        is_open = key in map(accepting.identity, in_doubt)
        return is_whole and bool(members) and self._is_enough(members) and not is_open

    def _slowdown(self, row: Case | Family, name: str) -> Regression:
        key, (limit_key, limit) = accepting.identity(row), accepting.acceptance(row)
        place = self.scope.size, self._on_gpu(row)
        return Regression("slowdown", key, *place, limit, limit_key * (limit_key != key), name)

    def _is_enough(self, cases: Iterable[Case]) -> bool:
        counted = list(filter(self._counts, cases))
        decided = [case for case in counted if not case.is_undecided]
        built = [case for case in counted if not case.is_environment]
        # An environment that was not built would have had as many cases as the others.
        each = max(1, len(built) / max(1, len({case.environment for case in built})))
        total = len(built) + each * (len(counted) - len(built))
        return 100 * len(decided) >= self.settings.bot.min_decided * total

    def _counts(self, case: Case) -> bool:
        is_excused = case.left_out and self.settings.affected_only
        return case.verdict not in _NOT_COUNTED and not is_excused

    def _on_gpu(self, row: Case | Family) -> bool:
        return row.backend in self.settings.gpu_backends

    @cached_property
    def _cases(self) -> dict[str, Case]:
        return {accepting.identity(case): case for case in self.report.cases}

    @cached_property
    def _by_hardware(self) -> dict[bool, list[Case]]:
        groups = defaultdict(list)
        for case in self.report.cases:
            if case.verdict is not Verdict.SKIPPED:
                groups[self._on_gpu(case)].append(case)
        return dict(groups)

    @cached_property
    def _families(self) -> dict[str, list[Case]]:
        groups = defaultdict(list)
        for case in self.report.cases:
            for module in ("", case.module):
                groups[accepting.family_identity(case.environment, case.backend, module)].append(
                    case
                )
        return groups


def _bounded(regressions: Sequence[Regression]) -> tuple[Regression, ...]:
    """Each once. Those past the room in a comment become one for each size and hardware."""
    distinct: dict[object, Regression] = {}
    for each in sorted(regressions, key=lambda each: each.kind == "unnamed"):
        known = distinct.get(each[:4], each)
        distinct[each[:4]] = each._replace(limit=max(each.limit, known.limit))
    ordered = list(distinct.values())
    kept = [
        each._replace(name=each.name[:_LONGEST_NAME] * (position < _MOST_NAMED))
        for position, each in enumerate(ordered[: accepting.MOST])
    ]
    rest = (Regression("unnamed", "", e.size, e.on_gpu) for e in ordered[accepting.MOST :])
    return tuple(dict.fromkeys([*kept, *rest]))
