"""What a run's `unchanged` verdicts rule out, each nineteen times in twenty or better."""

from collections.abc import Sequence
from dataclasses import dataclass

from asvbot.model import Case, Verdict

WRONG_ALL_CLEAR_RATE = 0.05
# In thresholds: a little past the margin, to allow for stopping at a lucky moment.
SURELY_SEEN = 1.5


@dataclass(frozen=True)
class Resolution:
    # A steady loss, as a fraction, for each case.
    losses: Sequence[float]
    # The least share of processes in which a large cost would have been met, in every case.
    share_of_processes: float
    # The most calls that every timed case made in one process.
    calls: int | None


def resolution_of(cases: Sequence[Case]) -> Resolution | None:
    unchanged = [case for case in cases if case.verdict is Verdict.UNCHANGED and case.pairs]
    if not unchanged:
        return None
    calls = [
        max(pair.calls * len(pair.head) for pair in case.pairs)
        for case in unchanged
        if case.unit == "seconds"
    ]
    return Resolution(
        [SURELY_SEEN * case.threshold for case in unchanged],
        1 - WRONG_ALL_CLEAR_RATE ** (1 / min(len(case.pairs) for case in unchanged)),
        min(calls, default=None),
    )
