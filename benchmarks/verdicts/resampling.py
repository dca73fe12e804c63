"""The false-alarm rate over many more runs than there is time to make."""

import random
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.sampling.sampler import Again
from asvbot.measure.sampling.visit import Order, Visit
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.rounds import Schedule
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Pair, Report

Round = Mapping[str, Pair]


class _Replay:
    """Deals out whole recorded rounds, so that cases keep whatever their processes shared."""

    def __init__(self, rounds: Sequence[Round], rng: random.Random) -> None:
        self._rounds = rng.sample(rounds, len(rounds))

    def visit_all(
        self, orders: Sequence[Order], number: int, deadline: Deadline, again: Again
    ) -> Generator[Visit, None, None]:
        recorded = self._rounds[number % len(self._rounds)]
        for order in orders:
            pair = recorded[order.candidate.case.name]
            yield Visit(order, pair.model_copy(update={"round": number}))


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
        states = [Evidence(Candidate(Case(name=case.name))) for case in reports[0].cases]
        families = Schedule(states, _Replay(rounds, rng), Deadline(), rng=rng).run()
        verdicts = [*(s.judgement.verdict for s in states), *(f.verdict for f in families)]
        count += any(verdict.is_alarm for verdict in verdicts)
    return count
