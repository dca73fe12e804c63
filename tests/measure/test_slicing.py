"""When long calls are cut into slices, and what must never be lost by it."""

import itertools
import math
import random
import statistics
from dataclasses import dataclass, field

import pytest
from asvbot.measure.lanes import lanes
from asvbot.measure.slicing import sample_pair

from asvbot.measure.sampling import Attributes, Effort, Plan, Slot
from asvbot.model import SIDES, Verdict
from asvbot.stats.pairs import read_pairs

CALL = 0.005
FIRST_VISIT = Effort(0.007, 0.05, calls=64, seconds_for_calls=0.12, rare_cost=0.3)


@dataclass
class Sides:
    """Head does 5% more work. The machine's speed changes from one turn or slot to the next."""

    swing: float = 0.08
    slowing: float = 1.2
    sleep: float = 0.0
    slow_call: int = 0
    calls: int = 0
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    def pin(self, pinned):
        pass

    def slot(self, side, calls, lead_in=0):
        self.calls += side == "head"
        cpu = self._work(side) * math.exp(self.rng.gauss(0, self.swing))
        sleep = self.sleep + 20 * CALL * (self.calls == self.slow_call) if side == "head" else 0
        return Slot(cpu + sleep, 0, cpu, cpu, cpu + sleep)

    def sliced_turns(self, calls):
        while True:
            speed = self.slowing * math.exp(self.rng.gauss(0, self.swing))
            cpu = {side: self._work(side) * speed for side in SIDES}
            yield {side: Slot(2 * own, 0, own, own, 2 * own) for side, own in cpu.items()}

    def _work(self, side):
        return CALL * (1.05 if side == "head" else 1)


def visit(sides, attributes=None, plan=None, effort=FIRST_VISIT):
    plan = plan or Plan(1, pinned=True, cpu_bound=True, slot_seconds=CALL)
    return sample_pair(sides, plan, attributes or Attributes(), effort, 0, sides.rng)


def test_slices_cancel_what_whole_calls_cannot_and_keep_their_level():
    sides = Sides()
    first, plan = visit(sides)
    second, _ = visit(sides, plan=plan, effort=Effort(0.007, 0.05))
    assert first.slowing == second.slowing == pytest.approx(1.2, rel=0.1)
    ratios = [math.exp(reading.typical) for reading in read_pairs([first, second])]
    assert ratios == pytest.approx([1.05, 1.05], abs=1e-3)
    assert statistics.median([*first.base, *second.base]) == pytest.approx(CALL, rel=0.1)


@pytest.mark.parametrize(
    ("sides", "attributes"),
    [
        pytest.param(Sides(swing=0.002), None, id="a quiet machine"),
        pytest.param(Sides(sleep=0.02 * CALL), None, id="head sleeps a little"),
        pytest.param(Sides(slow_call=3), None, id="head has a rare slow call"),
        pytest.param(Sides(slowing=1.8), None, id="it lives on warm caches"),
        pytest.param(Sides(slowing=0.5), None, id="it spins on the wall clock"),
        pytest.param(Sides(), Attributes(has_own_timer=True), id="its own timer"),
        pytest.param(Sides(), Attributes(repeat=(9, 9, None)), id="a fixed repeat"),
    ],
)
def test_whole_calls_stay_where_slices_could_mislead_or_are_not_needed(sides, attributes):
    pair, plan = visit(sides, attributes)
    assert (pair.slowing, plan.slowing) == (None, None)


def test_a_case_suspected_of_rare_costs_goes_back_to_whole_calls():
    _, plan = visit(Sides())
    assert plan.slowing
    assert visit(Sides(), plan=plan)[0].slowing is None


# Each call's work varies by design, so whole calls are never precise.
SUITE = """
    import itertools, os, random, time
    from lib import WORK, SLEEP
    LOG = os.open(os.environ["ASV_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    def compute(seconds):
        started, seconds = time.thread_time(), seconds * random.uniform(0.9, 1.1)
        while time.thread_time() - started < seconds:
            pass
    def time_working():
        started = time.monotonic()
        compute(WORK)
        os.write(LOG, f"{os.getpid()} {started} {time.monotonic()}\\n".encode())
    def time_sleeping():
        compute(0.004)
        if SLEEP:
            time.sleep(SLEEP)
    calls = itertools.count()
    def time_exclusive():
        if next(calls) < 2:
            return compute(0.004)
        os.mkdir(lock := os.environ["ASV_LOG"] + ".lock")
        compute(0.004)
        os.rmdir(lock)
"""


@pytest.mark.skipif(len(lanes(2)) < 2, reason="there is one core")
def test_real_processes_in_slices_show_more_work_and_a_sleep_and_break_nothing(project, tmp_path):
    project.suite(SUITE)
    project.write({"lib.py": "WORK, SLEEP = 0.004, 0"})
    project.branch({"lib.py": "WORK, SLEEP = 0.006, 0.002"})
    log = tmp_path / "calls"
    report = project.compare("--threshold=1", env={"ASV_LOG": str(log)}).report
    cases = {case.name.rpartition("_")[2]: case for case in report.cases}

    working, sleeping = cases["working"], cases["sleeping"]
    assert any(pair.slowing for pair in working.pairs)
    assert (working.verdict, working.ratio) == (Verdict.SLOWER, pytest.approx(1.5, rel=0.1))
    calls = sorted(tuple(map(float, line.split()[1:])) for line in log.read_text().splitlines())
    assert sum(later[0] < one[1] for one, later in itertools.pairwise(calls)) > 10
    assert not any(pair.slowing for pair in sleeping.pairs)
    assert sleeping.verdict is Verdict.SLOWER
    assert len(cases["exclusive"].pairs) >= 3
    assert cases["exclusive"].verdict in (Verdict.UNCHANGED, Verdict.INCONCLUSIVE)
