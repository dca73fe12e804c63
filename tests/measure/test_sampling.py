import random
from itertools import groupby

import pytest
from asvbot.measure.planning import make_plan

from asvbot.measure.sampling import Attributes, Effort, Plan, Slot, whole_slots


class Sides:
    def __init__(self, call=1e-6, cores=1):
        self.call, self.cores, self.pinned, self.slots = call, cores, False, []

    def pin(self, pinned):
        self.pinned = pinned

    def slot(self, side, calls, lead_in=0):
        self.slots.append((side, calls, lead_in))
        cpu = calls * self.call
        seconds = cpu if self.pinned else cpu / self.cores
        return Slot(seconds, 0, cpu, cpu / self.cores, seconds)


def sample(sides, attributes, seed=0, calls=1):
    effort = Effort(precision=-1, seconds=0.1)
    return whole_slots(sides, Plan(calls, True), attributes, effort, random.Random(seed))


def test_sides_take_equal_short_turns_in_a_random_order():
    firsts = set()
    for seed in range(10):
        sides = Sides(call=1e-3)
        sample(sides, Attributes(), seed)
        order = [side for side, *_ in sides.slots]
        assert order.count("base") == order.count("head") > 10
        assert max(len(list(run)) for _, run in groupby(order)) <= 2
        firsts.add(order[0])
    assert firsts == {"base", "head"}


def test_a_threaded_case_keeps_its_cores():
    assert make_plan(Sides(cores=1), Attributes()).pinned
    assert not make_plan(Sides(cores=2), Attributes()).pinned


@pytest.mark.parametrize(
    ("call", "overlap", "pinned"),
    [(3e-4, 1.2e-4, True), (3e-4, 3e-4, False), (1e-2, 1.2e-4, True), (1e-2, 4e-3, False)],
)
def test_handing_a_call_to_an_engine_thread_is_not_running_in_parallel(call, overlap, pinned):
    class WithEngine(Sides):
        def slot(self, side, calls, lead_in=0):
            cpu = calls * (call + overlap)
            seconds = cpu if self.pinned else calls * call
            return Slot(seconds, 0, cpu, cpu / 4, seconds)

    assert make_plan(WithEngine(), Attributes()).pinned == pinned


def test_a_visit_that_starts_wildly_gets_more_time():
    class Wild(Sides):
        def slot(self, side, calls, lead_in=0):
            seconds = 1e-3 * (1 + self.swing * rng.random())
            return Slot(seconds, 0, seconds, seconds, 1e-3)

    turns, rng = [], random.Random(0)
    for Wild.swing in (0.01, 2):
        effort = Effort(precision=0.001, seconds=0.02)
        turns.append(len(whole_slots(Wild(), Plan(1, True), Attributes(), effort, rng)["base"]))
    assert turns[0] <= 11 and turns[1] >= 29


@pytest.mark.parametrize(("slow_slots", "pinned"), [(24, True), (10**6, False)])
def test_a_busy_spell_is_not_taken_for_child_processes(slow_slots, pinned):
    class HandingOver(Sides):
        def slot(self, side, calls, lead_in=0):
            self.slots.append(side)
            seconds = 0.01 * (2 if self.pinned and len(self.slots) < slow_slots else 1)
            return Slot(seconds, 0, 0.01, 0.005, seconds)

    assert make_plan(HandingOver(), Attributes()).pinned == pinned


def test_slots_are_sized_by_sample_time_or_number():
    assert make_plan(Sides(), Attributes(sample_time=0.01)).calls == pytest.approx(10_000, rel=0.3)
    assert make_plan(Sides(), Attributes(number=7)).calls == 7


@pytest.mark.parametrize(
    ("repeat", "turns"),
    [((3, 3, None), 3), ((2, 9, 60), 9), ((2, 500, 0.0045), 5), ((8, 9, 0.001), 8)],
)
def test_repeat_bounds_the_samples_of_a_process(repeat, turns):
    assert len(sample(Sides(call=1e-3), Attributes(repeat=repeat))["base"]) == turns


def test_no_warm_up_with_a_fixed_number_makes_no_call_outside_the_samples():
    sides, attributes = Sides(), Attributes(number=5, warmup_time=0, repeat=(1, 1, None))
    sample(sides, attributes, calls=make_plan(sides, attributes).calls)
    assert sorted(sides.slots) == [("base", 5, 0), ("head", 5, 0)]
