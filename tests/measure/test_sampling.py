import os
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, repeat

import pytest

from asvbot.measure.process.worker import threads
from asvbot.measure.process.worker.messages import Attributes, Slot, Usage
from asvbot.measure.sampling.cores import allowed_cores
from asvbot.measure.sampling.pacing import Pacing, find_pacing
from asvbot.measure.sampling.slots import Effort, sample_pair
from asvbot.model import SIDES


def sample(attributes, seed=0, calls=1, seconds=lambda: 1e-3, effort=None):
    """Each slot's side, calls and lead-in."""
    slots = []

    def turn(sides, calls, lead_in):
        slots.extend((side, calls, lead_in) for side in sides)
        return {side: Slot(seconds(), 0, 1e-3, 1e-3, 1e-3) for side in sides}

    effort = effort or Effort(precision=-1, seconds=0.1)
    sample_pair(turn, Pacing(calls, True), attributes, effort, 0, random.Random(seed))
    return slots


def probe(call=1e-6, overlap=(1, 1), lasting=0, passing=0, waited=0, has_children=False):
    """All but `call` are shares of the wall time."""

    def usages(calls, placement, lead_in=0):
        wall = calls * call
        others = lasting * wall, passing * wall, waited * wall, has_children, False
        slots = (Slot(wall, 0, wall, each * wall, wall) for each in overlap)
        return {side: Usage(slot, *others) for side, slot in zip(SIDES, slots, strict=True)}

    return usages


def test_sides_take_equal_short_turns_in_a_random_order():
    firsts = set()
    for seed in range(10):
        order = [side for side, *_ in sample(Attributes(), seed)]
        assert order.count("base") == order.count("head") > 10
        assert max(len(list(run)) for _, run in groupby(order)) <= 2
        firsts.add(order[0])
    assert firsts == {"base", "head"}


@pytest.mark.parametrize(
    ("usage", "pinned"),
    [
        ({}, True),
        ({"lasting": 0.5, "overlap": (1.1, 1.1)}, True),
        ({"lasting": 1, "overlap": (2, 2)}, False),
        ({"lasting": 0.1, "overlap": (1.1, 1)}, False),
        ({"lasting": 0.5, "waited": 0.3}, False),
        ({"passing": 0.1}, False),
        ({"has_children": True}, False),
    ],
)
def test_a_case_gets_one_core_only_if_that_hides_no_overlap(usage, pinned):
    assert find_pacing(probe(call=1e-3, **usage), Attributes()).pinned == pinned


def test_one_wild_probe_does_not_cost_a_case_its_core():
    overlaps = chain([(1.7, 1)], repeat((1, 1)))

    def wild(calls, placement):
        return probe(call=1e-3, lasting=0.5, overlap=next(overlaps))(calls, placement)

    assert find_pacing(wild, Attributes()).pinned


def test_threads_that_the_scheduler_keeps_on_one_core_are_probed_apart():
    def crowded(calls, placement):
        waited = 0 if placement == "apart" else 0.3
        return probe(call=1e-3, lasting=0.5, waited=waited)(calls, placement)

    assert find_pacing(crowded, Attributes()).pinned


def test_a_slot_is_filled_by_calls_as_quick_as_they_are_on_one_core():
    def slow_to_wake(calls, placement):
        return probe(call=7e-5 if placement == "together" else 1e-3, lasting=0.5)(calls, placement)

    assert find_pacing(slow_to_wake, Attributes()).calls == pytest.approx(29, abs=1)


@pytest.mark.parametrize("lasting", [0, 0.5])
def test_a_pool_that_spins_keeps_its_cores_and_is_woken_before_each_slot(lasting):
    def openmp(calls, placement, lead_in=0):
        wall = 3e-3 * calls if placement == "together" else 5e-5 * calls + 3e-3 * (not lead_in)
        helpers = wall * (0.5 if placement == "together" else lasting)
        usage = Usage(Slot(wall, 0, wall, wall, wall), helpers, 0, 0, False, False, False, True)
        return dict.fromkeys(SIDES, usage)

    pacing = find_pacing(openmp, Attributes())
    assert (pacing.pinned, pacing.calls, pacing.lead_in) == (False, pytest.approx(40, abs=1), 2)


def test_a_pool_that_the_probes_missed_is_paced_anew_and_woken():
    def waking(calls, placement, lead_in=0):
        wall = 5e-5 * calls + 3e-3 * (not lead_in)
        usage = Usage(Slot(wall, 0, wall, wall, wall), 0, 0, 0, False, False, False, True)
        return dict.fromkeys(SIDES, usage)

    assert find_pacing(waking, Attributes()).pinned
    pacing = find_pacing(waking, Attributes(), may_pin=False)
    assert (pacing.pinned, pacing.calls, pacing.lead_in) == (False, pytest.approx(40, abs=1), 2)


def test_slow_first_calls_do_not_leave_a_slot_short():
    seconds = chain([1e-3] * 3, repeat(1e-5))
    pacing = find_pacing(lambda *asked: probe(call=next(seconds))(*asked), Attributes())
    assert pacing.calls == pytest.approx(70, abs=1)


@pytest.mark.skipif(len(allowed_cores()) < 2, reason="It needs two cores, and Linux.")
def test_threads_that_were_placed_get_their_cores_back():
    def cores(pool):
        return pool.submit(os.sched_getaffinity, 0).result()

    with ThreadPoolExecutor(1) as old, ThreadPoolExecutor(1) as new:
        before = cores(old)
        with threads.placed("apart"):
            assert cores(old).isdisjoint(os.sched_getaffinity(0))
            cores(new)
        with threads.placed("together"):
            assert len(cores(old) | cores(new) | os.sched_getaffinity(0)) == 1
        assert cores(old) == cores(new) == os.sched_getaffinity(0) == before


def test_a_visit_that_starts_wildly_gets_more_time():
    rng, effort = random.Random(0), Effort(precision=0.001, seconds=0.02)
    calm = sample(Attributes(), seconds=lambda: 1 + 0.01 * rng.random(), effort=effort)
    wild = sample(Attributes(), seconds=lambda: 1 + 2 * rng.random(), effort=effort)
    assert len(calm) <= 22 and len(wild) >= 58


def test_slots_are_sized_by_sample_time_or_number():
    assert find_pacing(probe(), Attributes(sample_time=0.01)).calls == pytest.approx(
        10_000, rel=0.3
    )
    assert find_pacing(probe(), Attributes(number=7)).calls == 7


@pytest.mark.parametrize(
    ("repeat", "turns"),
    [((3, 3, None), 3), ((2, 9, 60), 9), ((2, 500, 0.0045), 5), ((8, 9, 0.001), 8)],
)
def test_repeat_bounds_the_samples_of_a_process(repeat, turns):
    assert len(sample(Attributes(repeat=repeat))) == 2 * turns


def test_no_warm_up_with_a_fixed_number_makes_no_call_outside_the_samples():
    attributes = Attributes(number=5, warmup_time=0, repeat=(1, 1, None))
    slots = sample(attributes, calls=find_pacing(None, attributes).calls)
    assert sorted(slots) == [("base", 5, 0), ("head", 5, 0)]
