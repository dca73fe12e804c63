"""Finds the commit that slowed a case, by timing commits in between against base."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from asvbot.errors import AsvbotError
from asvbot.measure.run import open_run_between
from asvbot.measure.session import Session
from asvbot.model import Case, CaseId, Culprit, Verdict


def narrow(count: int, share_at: Callable[[int], float | None]) -> tuple[int, int]:
    """The positions between which the slowdown came, out of base at 0 and head at `count`.

    `share_at` gives the part of the slowdown that a commit has, or None if it cannot tell.
    """
    shares: dict[int, float | None] = {0: 0.0, count: 1.0}
    good, bad = 0, count
    while untried := [at for at in range(good + 1, bad) if at not in shares]:
        at = min(untried, key=lambda at: abs(2 * at - good - bad))
        share = shares[at] = share_at(at)
        if share is not None:
            good, bad = (good, at) if share > 0.5 else (at, bad)
    known = {at: share for at, share in shares.items() if share is not None}
    if known[bad] - known[good] < 0.5:  # It grew over several commits, and none has most of it.
        good = max(at for at in known if at <= good and known[at] < 0.25)
        bad = min(at for at in known if at >= bad and known[at] > 0.75)
    return good, bad


@dataclass
class Bisection:
    """Each commit that is built is timed on all the cases, which often share their culprit."""

    session: Session
    slower: Sequence[Case]
    _timed: dict[str, dict[CaseId, Case]] = field(default_factory=dict)

    def culprit(self, case: Case) -> Culprit:
        project = self.session.project
        git, base = project.repository, project.base.commit
        commits = [base, *git.first_parents(f"{base}..{project.head.commit}")]
        good, bad = narrow(len(commits) - 1, lambda at: self._share(case, commits[at]))
        subject = git.run("log", "-1", "--format=%s", commits[bad]).strip().rpartition("\n")[2]
        return Culprit(good=commits[good], bad=commits[bad], commits=bad - good, subject=subject)

    def _share(self, whole: Case, commit: str) -> float | None:
        if commit not in self._timed:
            has_time = self.session.deadline.seconds_left > 0
            self._timed[commit] = self._time(commit) if has_time else {}
        part = self._timed[commit].get(whole.id)
        if part and not (part.ratio and whole.ratio):
            return {Verdict.SLOWER: 1.0, Verdict.UNCHANGED: 0.0}.get(part.verdict)
        if not (part and part.interval and part.ratio and whole.ratio):
            return None
        low, high = part.interval
        if all(low <= ratio <= high for ratio in (1, whole.ratio)):
            return None
        return math.log(part.ratio) / math.log(whole.ratio)

    def _time(self, commit: str) -> dict[CaseId, Case]:
        session, wanted = self.session, {case.id: case for case in self.slower}
        bench = [f"^{re.escape(case.label)}$" for case in self.slower]
        try:
            with open_run_between(session, session.project.base.commit, commit, bench) as run:
                candidates = [
                    replace(each, case=_held_to_half(each.case, wanted[each.case.id]))
                    for each in run.candidates
                    if each.case.id in wanted
                ]
                return {case.id: case for case in run.measure(candidates)}
        except AsvbotError as error:
            session.observer.warn(f"Passing over {commit[:8]}: {error}")
            return {}


def _held_to_half(case: Case, whole: Case) -> Case:
    """The question is which half of the slowdown a commit is in."""
    half = math.exp(abs(math.log(whole.ratio or 1)) / 2) - 1
    return case.model_copy(update={"threshold": half or case.threshold})
