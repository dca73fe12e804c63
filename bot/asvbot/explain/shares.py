"""How much of a known slowdown lies between two builds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from asvbot.measure.runner import Runner
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, CaseId, Verdict

_FEWEST_PAIRS, _MOST_PAIRS = 4, 8
# As shares: the standard error that is good enough, and how near none or all counts as that.
_PRECISION, _NEAR = 0.1, 0.3


@dataclass(eq=False, slots=True)
class _Part(Evidence):
    """A verdict would take more pairs, and most where a commit has half of the slowdown."""

    whole: float = 0.0
    is_quick: bool = False

    def wants_visit(self, for_its_family: bool) -> bool:
        estimate = self.judgement.estimate
        if not (estimate and self.whole):
            return len(self.failures) < 2 and Evidence.wants_visit(self, False)
        is_precise = estimate.error < _PRECISION * abs(self.whole)
        visits = len(self.pairs) + len(self.failures)
        return self._rounded is None and visits < (_FEWEST_PAIRS if is_precise else _MOST_PAIRS)

    @property
    def share(self) -> float | None:
        estimate = self.judgement.estimate
        if not (estimate and self.whole):
            return {Verdict.SLOWER: 1.0, Verdict.UNCHANGED: 0.0}.get(self.judgement.verdict)
        if self._rounded is not None:
            return self._rounded
        is_known = len(self.pairs) > 1 and estimate.error < abs(self.whole) / 3
        return estimate.mean / self.whole if is_known else None

    @property
    def _rounded(self) -> float | None:
        estimate = self.judgement.estimate
        if not (self.is_quick and estimate and len(self.pairs) > 1):
            return None
        share, error = estimate.mean / self.whole, estimate.error / abs(self.whole)
        return 0.0 if share + error < _NEAR else 1.0 if share - error > 1 - _NEAR else None


def shares(
    runner: Runner, candidates: Sequence[Candidate], slower: Sequence[Case], quick: bool = False
) -> dict[CaseId, float | None]:
    """If `quick`, one that is clearly near 0 or 1 is rounded to that."""
    wholes = {case.id: math.log(case.ratio or 1) for case in slower}
    parts = []
    for candidate in runner.ready_to_time([each for each in candidates if each.case.id in wholes]):
        whole, case = wholes[candidate.case.id], candidate.case
        # The threshold sets how precise each pair is made.
        case = case.model_copy(update={"threshold": math.expm1(abs(whole) / 4) or case.threshold})
        parts.append(
            _Part(
                replace(candidate, case=case), needs_own_process=True, whole=whole, is_quick=quick
            )
        )
    runner.sample(parts)
    return {part.candidate.case.id: part.share for part in parts}
