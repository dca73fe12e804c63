"""The real schedule, sampler and statistics, on timings that come from a script."""

import math
import random
from dataclasses import dataclass

from asvbot.measure.trial import Trial

from asvbot.measure.sampling import Attributes, Plan, Slot, as_pair, whole_slots
from asvbot.measure.schedule import run_rounds
from asvbot.measure.suite import Candidate
from asvbot.model import Case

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
    # The bias that all cases in one process share.
    shared_bias: float = 0.0


class Scripted:
    def __init__(self, machine, cost, rng):
        self.machine, self.cost, self.rng = machine, cost, rng
        self.now, self.in_burst, self.order = 0.0, False, []

    def visit_all(self, trials, effort, number, deadline):
        machine, rng = self.machine, self.rng
        shared = {side: rng.gauss(0, machine.shared_bias) for side in ("base", "head")}
        for trial in trials:
            self.index = int(trial.candidate.case.name.rpartition("_")[2])
            self.calls = dict.fromkeys(shared, 0)
            self.bias = {
                side: bias + rng.gauss(0, machine.bias) + machine.process_modes * rng.getrandbits(1)
                for side, bias in shared.items()
            }
            slots = whole_slots(self, Plan(1, True), Attributes(), effort(trial), rng)
            trial.pairs.append(as_pair(slots, Plan(1, True), number))
            yield trial

    def pin(self, pinned):
        pass

    def slot(self, side, calls, lead_in=0):
        machine, rng = self.machine, self.rng
        self.order.append(side)
        self.calls[side] += 1
        self.in_burst ^= rng.random() < machine.bursts
        noise = self.bias[side] + rng.gauss(0, machine.jitter) + machine.drift * self.now
        seconds = CALL * math.exp(noise) * (1 + self.in_burst)
        seconds *= 1.3 if rng.random() < machine.slow_slots else 1
        seconds *= self.cost(self.index, self.calls[side]) if side == "head" else 1
        self.now += CALL
        # Long slots keep the visits, and so the tests, short.
        return Slot(seconds, 0.0, seconds, seconds, 2 * CALL)


def scripted_run(machine, seed, cases=20, cost=lambda case, call: 1.0, budget=None):
    """`cost` gives head's time over base's, for a case's index and a call's number."""
    rng = random.Random(seed)
    trials = [Trial(Candidate(Case(name=f"suite.time_{index}"))) for index in range(cases)]
    return run_rounds(trials, {"": [Scripted(machine, cost, rng)]}, budget, rng)
