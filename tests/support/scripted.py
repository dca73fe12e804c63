"""The real schedule, sampler and statistics, on timings that come from a script."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass

from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.worker.messages import Attributes, Slot
from asvbot.measure.results import case_from
from asvbot.measure.sampling.pacing import Pacing
from asvbot.measure.sampling.slots import sample_pair
from asvbot.measure.sampling.visit import Visit
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.rounds import Schedule
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Case

CALL = 0.0005


@dataclass
class Machine:
    """Each kind of noise is off until a test turns it on."""

    jitter: float = 0.01
    # The log of the machine's slowness gains this much a second, for ever.
    drift: float = 0.0
    # The chance, at each slot, that a spell at half speed starts or ends.
    bursts: float = 0.0
    # The share of slots that land in a slow mode.
    slow_slots: float = 0.0
    # The spread of each process's own bias, and the size of a mode that half the processes get.
    bias: float = 0.0
    process_modes: float = 0.0
    # The bias that all cases of one round share.
    shared_bias: float = 0.0
    # The chance that a process of head's fails, and the share of them that are half as slow again.
    failures: float = 0.0
    slow_processes: float = 0.0
    # Whether imports are costly, so that parents serve several pairs. None: each serves one.
    costly_parents: bool | None = None
    # The spread of the bias that a case's forks of one parent share.
    parents_bias: float = 0.0


class Visits(Deadline):
    """A budget in which each visit takes a second."""

    def __init__(self, sampler, at):
        self.sampler, self.at = sampler, at

    @property
    def seconds_left(self):
        return self.at - self.sampler.visits

    def share(self, fraction=1.0):
        return Visits(self.sampler, self.sampler.visits + fraction * self.seconds_left)


class Scripted:
    def __init__(self, machine, cost, rng):
        self.machine, self.cost, self.rng = machine, cost, rng
        self.now, self.in_burst, self.visits = 0.0, False, 0

    def visit_all(self, orders, number, deadline, again):
        machine, rng, pacing = self.machine, self.rng, Pacing(1, True)
        shared = {side: rng.gauss(0, machine.shared_bias) for side in SIDES}
        parents = defaultdict(lambda: rng.gauss(0, machine.parents_bias))
        for order in self._with_forks(orders, again):
            if deadline.seconds_left <= 0:
                raise OutOfTime
            self.visits += 1
            if rng.random() < machine.failures:
                yield Visit(order, faults={"head": Fault("By chance.")}, seconds=1)
                continue
            self.index = int(order.candidate.case.name.rpartition("_")[2])
            self.calls = dict.fromkeys(SIDES, 0)
            self.bias = {
                side: bias + rng.gauss(0, machine.bias) + machine.process_modes * rng.getrandbits(1)
                for side, bias in shared.items()
            }
            for side in SIDES if machine.parents_bias else ():
                self.bias[side] += parents[self.index, side]
            self.bias["head"] += math.log(1.5) * (rng.random() < machine.slow_processes)
            pair = sample_pair(self.turn, pacing, Attributes(), order.effort, number, rng)
            yield Visit(order, pair, pacing, seconds=1)

    def _with_forks(self, orders, again):
        while orders:
            yield from orders
            is_costly = self.machine.costly_parents
            later = [] if is_costly is None else [again(each, is_costly) for each in orders]
            orders = list(filter(None, later))

    def turn(self, sides, calls, lead_in):
        return {side: self.slot(side) for side in sides}

    def slot(self, side):
        machine, rng = self.machine, self.rng
        self.calls[side] += 1
        self.in_burst ^= rng.random() < machine.bursts
        noise = self.bias[side] + rng.gauss(0, machine.jitter) + machine.drift * self.now
        seconds = CALL * math.exp(noise) * (1 + self.in_burst)
        seconds *= 1.3 if rng.random() < machine.slow_slots else 1
        seconds *= self.cost(self.index, self.calls[side]) if side == "head" else 1
        self.now += CALL
        # Long slots keep the visits, and so the tests, short.
        return Slot(seconds, 0.0, seconds, seconds, 2 * CALL)


def scripted_run(machine, seed, cases=20, cost=lambda case, call: 1.0, visits=math.inf):
    """`cost` gives head's time over base's, for a case's index and a call's number."""
    rng = random.Random(seed)
    states = [Evidence(Candidate(Case(name=f"suite.time_{index}"))) for index in range(cases)]
    sampler = Scripted(machine, cost, rng)
    families = Schedule(states, sampler, Visits(sampler, visits), rng=rng).run()
    return [case_from(state) for state in states], families
