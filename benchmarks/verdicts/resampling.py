"""The false-alarm rate over many more runs than there is time to make."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from asvbot.measure.trial import Trial

from asvbot.measure.sampling import Effort
from asvbot.measure.schedule import run_rounds
from asvbot.measure.suite import Candidate
from asvbot.model import Case, Pair, Report

Round = Mapping[str, Pair]


class _Replay:
    """Deals out whole recorded rounds, so that cases keep whatever their processes shared."""

    def __init__(self, rounds: Sequence[Round], rng: random.Random) -> None:
        self._rounds = rng.sample(rounds, len(rounds))

    def visit_all(
        self,
        trials: Sequence[Trial],
        effort: Callable[[Trial], Effort],
        number: int,
        deadline: float,
    ) -> Iterator[Trial]:
        recorded = self._rounds[number % len(self._rounds)]
        for trial in trials:
            trial.pairs.append(recorded[trial.case.name].model_copy(update={"round": number}))
            yield trial

    def abandon(self) -> None:
        pass


def false_alarms(reports: Sequence[Report], runs: int) -> int:
    """How many of `runs` raise any alarm, each made of rounds from the unchanged `reports`."""
    rounds = []
    for report in reports:
        by_number: dict[int, dict[str, Pair]] = defaultdict(dict)
        for case in report.cases:
            for pair in case.pairs:
                by_number[pair.round][case.name] = pair
        rounds += [each for each in by_number.values() if len(each) == len(report.cases)]
    rng = random.Random(0)
    count = 0
    for _ in range(runs):
        trials = [Trial(Candidate(Case(name=case.name))) for case in reports[0].cases]
        cases, families = run_rounds(trials, {"": [_Replay(rounds, rng)]}, None, rng)
        count += any(c.verdict.is_alarm for c in cases) or any(f.verdict.is_alarm for f in families)
    return count
