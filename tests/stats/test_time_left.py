"""The estimate against the truth, on a scripted clock that has a cost for each round."""

import random
import statistics

import pytest

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.schedule import progress
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.rounds import Schedule
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case
from tests.support.scripted import Machine, Scripted


class WithImports(Scripted):
    def visit_all(self, orders, number, deadline, again):
        self.visits += 4 if number else 20
        return super().visit_all(orders, number, deadline, again)

    def monotonic(self):
        return self.visits


@pytest.mark.parametrize("bias", [0.003, 0.015])
def test_from_a_quarter_on_it_is_mostly_within_a_half(bias, monkeypatch):
    ratios = []
    for seed in range(3):
        rng, said = random.Random(seed), []
        sampler = WithImports(Machine(bias=bias), lambda case, call: 1.05 if case < 5 else 1, rng)
        monkeypatch.setattr(progress, "time", sampler)
        states = [Evidence(Candidate(Case(name=f"suite.time_{n}"))) for n in range(30)]

        def note(now, said=said, sampler=sampler):
            said.append((sampler.visits, now.seconds_left))

        Schedule(states, sampler, Deadline(), on_progress=note, rng=rng).run()
        end = sampler.visits
        ratios += [left / (end - at) for at, left in said if 0.25 * end <= at <= 0.9 * end]
    assert statistics.fmean(0.5 <= ratio <= 1.5 for ratio in ratios) > 0.8
