"""What stands for one pull request, and how each result and acceptance changes that.

A regression stands until its own case is measured again and cleared, or accepted. A doubt
belongs to one commit.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from asvbot.judge import acceptances
from asvbot.judge.reasons import (
    Reason,
    Scope,
    doubt_about,
    doubts_in,
    no_result,
    regressions_in,
    was_compared,
)
from asvbot.model import Case, Frozen, Report, Verdict
from asvbot.names import digest

_MOST_DOUBTS, _MOST_NAMED, _LONGEST_NAME = 100, 3, 100
_MEASURED = (Verdict.UNCHANGED, Verdict.UNAFFECTED, Verdict.FASTER, Verdict.SLOWER)
_RUNS_ON_HEAD = (*_MEASURED, Verdict.FIXED, Verdict.ADDED)


class Ledger(Frozen):
    standing: tuple[Reason, ...] = ()
    # The ratio up to which each accepted slowdown holds.
    accepted: Mapping[str, float] = {}
    # The commit of the latest result. The fields below are about that commit alone.
    result_commit: str = ""
    # Its latest run of every case gave a result, or a maintainer has done without one.
    is_covered: bool = False
    doubts: tuple[Reason, ...] = ()
    accepted_doubts: tuple[str, ...] = ()

    def having(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def after_result(self, commit: str, result: Report | str, scope: Scope) -> Self:
        """`result` is for the pull request's head: a report with the acceptances applied, or why
        there is none."""
        if scope.has_other_base or scope.is_loose:
            return self.after_weak_result(result, scope)
        ledger = self if commit == self.result_commit else self.with_no_run_of(commit)
        doubts = [each for each in ledger.doubts if not each.is_about_run]
        if isinstance(result, str):
            doubts.append(no_result(result))
        else:
            run = _Run(result, scope)
            left = [each for each in self.standing if not run.settles(each)]
            ledger = ledger.having(standing=_distinct([*left, *regressions_in(result, scope)]))
            doubts = [each for each in doubts if not run.settles(each)]
            doubts += doubts_in(result, scope, self.accepted)
            if not scope.is_filtered:
                # A slowdown that has gone needs accepting again if it comes back.
                ledger = ledger.having(accepted=acceptances.still_needed(result, self.accepted))
        if not scope.is_filtered:
            ledger = ledger.having(is_covered=not any(each.is_about_run for each in doubts))
        return ledger.having(
            doubts=_distinct(each for each in doubts if _mark(each) not in ledger.accepted_doubts)
        )

    def after_weak_result(self, result: Report | str, scope: Scope) -> Self:
        """One for an older commit, or under looser rules, can add regressions and clears none."""
        if isinstance(result, str) or scope.has_other_base:
            return self
        return self.having(standing=_distinct([*self.standing, *regressions_in(result, scope)]))

    def with_no_run_of(self, commit: str) -> Self:
        return self.having(result_commit=commit, is_covered=False, doubts=(), accepted_doubts=())

    def with_slowdowns_accepted(self) -> Self:
        accepted = dict(self.accepted)
        for each in (each for each in self.standing if each.is_slowdown):
            key = each.limit_key or each.key
            accepted[key] = max(each.limit, accepted.pop(key, 0))
        standing = tuple(each for each in self.standing if not each.is_slowdown)
        return self.having(standing=standing, accepted=acceptances.newest(accepted))

    def with_doubts_accepted(self) -> Self:
        marks = [_mark(each) for each in self.doubts if each.key and each.kind != "no-result"]
        kept = (*self.accepted_doubts, *marks)[-_MOST_DOUBTS:]
        return self.having(doubts=(), accepted_doubts=kept, is_covered=True)

    def shortened(self) -> Self:
        """To fit a comment. What is past the room can be settled only by a run of every case."""
        standing = sorted(self.standing, key=lambda each: each.kind == "unnamed")
        doubts = sorted(self.doubts, key=lambda each: not each.is_about_run)
        return self.having(
            standing=_first(standing, acceptances.MOST), doubts=_first(doubts, _MOST_DOUBTS)
        )


@dataclass(frozen=True)
class _Run:
    report: Report
    scope: Scope

    def settles(self, reason: Reason) -> bool:
        """It is gone, or this run has it anew."""
        # With no change installed, a regression would only seem to have gone.
        if reason.size not in (None, self.scope.size) or (
            reason.is_regression and self.report.not_installed
        ):
            return False
        if reason.kind == "import":
            return bool(self.report.imports) and self._is_whole
        case = self._cases.get(reason.key)
        if reason.is_slowdown:
            return case.verdict in _MEASURED if case else self._settles_family(reason.key)
        if case is None:  # Such as the row of a module that imports again.
            return self._is_whole and (self._used_gpu or not reason.on_gpu)
        if not reason.is_regression:
            return case.verdict is not Verdict.SKIPPED
        runs = case.verdict in _RUNS_ON_HEAD or was_compared(case)
        is_mended = runs and not doubt_about(case)
        return is_mended or case.verdict in (Verdict.BROKEN, Verdict.REMOVED)

    def _settles_family(self, key: str) -> bool:
        members = self._families.get(key, ())
        in_doubt = (f for f in self.report.families if f.verdict is Verdict.INCONCLUSIVE)
        is_open = key in map(acceptances.identity, in_doubt) or any(map(doubt_about, members))
        # A bound of 10% on each case says nothing of a shift of 1%.
        measured = sum(case.verdict in _MEASURED for case in members)
        return self._is_whole and not is_open and 2 * measured > sum(map(was_compared, members))

    @cached_property
    def _is_whole(self) -> bool:
        cases = self.report.cases
        lacks_environment = any(c.is_environment and c.verdict is not Verdict.FAILED for c in cases)
        is_part = self.scope.is_filtered or self.report.problems or lacks_environment
        return not is_part and any(case.verdict in _MEASURED for case in cases)

    @cached_property
    def _used_gpu(self) -> bool:
        return self.scope.used_gpu(self.report)

    @cached_property
    def _cases(self) -> dict[str, Case]:
        return {acceptances.identity(case): case for case in self.report.cases}

    @cached_property
    def _families(self) -> dict[str, list[Case]]:
        groups = defaultdict(list)
        for case in self.report.cases:
            for module in ("", case.module):
                key = acceptances.family_identity(case.environment, case.backend, module)
                groups[key].append(case)
        return groups


def _mark(doubt: Reason) -> str:
    return digest(doubt.kind, doubt.key)


def _distinct(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    distinct: dict[object, Reason] = {}
    for each in reasons:
        known = distinct.get(each[:4], each)
        distinct[each[:4]] = each._replace(limit=max(each.limit, known.limit))
    return tuple(distinct.values())


def _first(reasons: Sequence[Reason], most: int) -> tuple[Reason, ...]:
    """The others lose their keys, and so become one for each kind, size and hardware."""
    kept = [
        each._replace(name=each.name[:_LONGEST_NAME] * (position < _MOST_NAMED))
        for position, each in enumerate(reasons[:most])
    ]
    rest = (
        Reason("unnamed" if each.is_regression else each.kind, "", each.size, each.on_gpu)
        for each in reasons[most:]
    )
    return _distinct([*kept, *rest])
