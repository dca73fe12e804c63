"""The causes of the largest confirmed slowdowns. Nothing here can change a verdict."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from asvbot.errors import AsvbotError
from asvbot.explain.attribution import Attribution, Function, attribute, functions_in, reconcile
from asvbot.explain.bisection import Bisection
from asvbot.explain.flames import flames
from asvbot.explain.functions import Functions
from asvbot.explain.pins import packages_at_fault
from asvbot.explain.profiles import Profiles, profile
from asvbot.explain.shares import shares
from asvbot.host.credentials import redacted
from asvbot.measure.opening import OpenSuite, open_suite_between
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import OutOfTime
from asvbot.measure.results import Result
from asvbot.measure.session import Session
from asvbot.model import Case, CaseId, Cause, Culprit, Frame, Verdict, storable

_MOST_EXPLAINED, _USUAL_BUDGET = 5, 1800
_WITHOUT = {
    "py-spy": "The profile may lack native functions, as py-spy cannot run",
    "perf": "The profile lacks the threads that run no Python, as perf cannot run",
}


class Inquiry:
    """Profiles while base and head are at hand. Bisection then tells which changes to suspect."""

    def __init__(self, session: Session, results: Sequence[Result]) -> None:
        slower = [each for each in results if each.case.verdict is Verdict.SLOWER]
        slower.sort(key=lambda each: -each.case.magnitude)
        self._cases = {each.candidate: each.case for each in slower[:_MOST_EXPLAINED]}
        self._session, self._deadline = session, session.budget(_USUAL_BUDGET)
        self._functions = Functions(session.project)
        self._profiles: dict[CaseId, Profiles] = {}
        self._problems: dict[CaseId, list[str]] = {case.id: [] for case in self._cases.values()}
        # By two commits, and whether they were timed quickly.
        self._shares: dict[tuple[str, str, bool], Mapping[CaseId, float | None]] = {}
        base, head = session.project.commits.values()
        self._shares[base, head, False] = dict.fromkeys(self._problems, 1.0)
        self._has_package_changes = False

    def profile(self, suite: OpenSuite) -> None:
        self._has_package_changes = any(e.package_changes for e in suite.installs.environments)
        runner = replace(suite.runner, deadline=self._deadline)
        for candidate, case in self._cases.items():
            if not candidate.entry.is_inspectable:
                continue
            problems = self._problems[case.id]
            try:
                if self._deadline.seconds_left <= 0:
                    raise OutOfTime
                runner.observer.stage(f"Profiling {case.label}")
                found = self._profiles[case.id] = profile(case, candidate, runner, self._functions)
                problems += [
                    f"{_WITHOUT[n]}: {found.refusals[n]}" for n in _WITHOUT if n in found.refusals
                ]
            except OutOfTime:
                problems.append("The budget left no time to profile it.")
            except (Fault, AsvbotError, OSError) as error:
                said = error.detail if isinstance(error, Fault) else str(error)
                problems.append("The profile failed: " + redacted(said).rpartition("\n")[2])

    def explained(self, cases: Sequence[Case]) -> list[Case]:
        """After the run has been closed, so that its builds can serve the bisection."""
        return [
            case.model_copy(update={"cause": self._cause(case)})
            if case.id in self._problems
            else case
            for case in cases
        ]

    def _cause(self, case: Case) -> Cause:
        culprits = self._culprits(case)
        cause = Cause(
            culprit=next(iter(culprits), None),
            other_culprits=tuple(culprits[1:]),
            problems=tuple(map(storable, self._problems[case.id])),
        )
        if not ((profiles := self._profiles.get(case.id)) and case.base and case.head):
            return cause
        is_whole = sum(each.share or 0 for each in culprits) > 2 / 3
        is_plain = is_whole and not any(each.only_merged for each in culprits)
        ranges = [(each.good, each.bad) for each in culprits] if is_plain else []
        changed = functions_in([*profiles.fine, *profiles.spied])
        if not self._session.options.conditions:  # Those may change any function.
            changed = self._functions.changed(changed, ranges)
        slowdown = case.head / case.base - 1
        found = reconcile(profiles.fine, profiles.spied, changed, slowdown)
        kernels = attribute(profiles.kernels, (), slowdown) if profiles.kernels else Attribution()
        update = {
            "hotspots": tuple(self._frames(found, changed, case.base, case.head)),
            "no_hotspot": "" if found.blamed else "spread" if found.is_spread else "not-found",
            "relieved": found.relieved.name if found.relieved else "",
            "kernels": tuple(self._frames(kernels, (), case.base, case.head)),
            "flames": flames(profiles.fine, {"base": case.base, "head": case.head}),
        }
        return cause.model_copy(update=update)

    def _frames(
        self, found: Attribution, changed: Collection[Function], base: float, head: float
    ) -> Iterator[Frame]:
        for blame in found.blamed:
            function = blame.function
            is_edited = function.path and function in changed
            yield Frame(
                name=function.name,
                base=base * blame.base,
                head=base * blame.base + blame.share * (head - base),
                path=function.path,
                lines=self._functions.changed_lines(function) if is_edited else None,
                share=blame.share,
                callee=blame.callee.name if blame.callee else "",
            )

    def _culprits(self, case: Case) -> list[Culprit]:
        project, problems = self._session.project, self._problems[case.id]
        if project.base.commit == project.head.commit or self._session.options.conditions:
            return []
        try:
            bisection = Bisection(project.repository, partial(self._share, case))
            culprits = bisection.culprits(project.base.commit, project.head.commit)
        except (AsvbotError, OSError) as error:
            problems.append(f"The bisection failed: {error}")
            return []
        if self._deadline.seconds_left <= 0 and any(each.commits > 1 for each in culprits):
            problems.append("The budget ran out before the range was narrowed.")
        return [self._with_packages(each, case) for each in culprits]

    def _with_packages(self, culprit: Culprit, case: Case) -> Culprit:
        if not self._has_package_changes or self._deadline.seconds_left <= 0:
            return culprit
        try:
            with self._open(culprit.good, culprit.bad) as suite:
                packages = packages_at_fault(case, suite, culprit.share or 1.0)
        except (AsvbotError, OSError) as error:
            self._problems[case.id].append(f"The packages could not be tried one by one: {error}")
            return culprit
        return culprit.model_copy(update={"packages": packages})

    def _share(self, case: Case, before: str, after: str, quick: bool) -> float | None:
        """Two commits that are built are timed on all the cases, which often share a culprit."""
        key = before, after, quick and (before, after, False) not in self._shares
        if key not in self._shares and self._deadline.seconds_left > 0:
            try:
                with self._open(before, after) as suite:
                    candidates, slower = suite.selection.candidates, list(self._cases.values())
                    self._shares[key] = shares(suite.runner, candidates, slower, quick)
            except AsvbotError as error:
                self._session.observer.warn(f"Passing over {after[:8]}: {error}")
                self._shares[before, after, False] = {}
        return self._shares.get(key, {}).get(case.id)

    def _open(self, before: str, after: str) -> AbstractContextManager[OpenSuite]:
        bench = [f"^{re.escape(case.label)}$" for case in self._cases.values()]
        return open_suite_between(self._session, before, after, self._deadline, bench)
