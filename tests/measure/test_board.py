"""What each lane is given, with the rounds played by hand."""

import math
import random
from array import array
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from asvbot.measure.board import Board
from asvbot.measure.trial import Trial

from asvbot.measure.sampling import Plan
from asvbot.measure.suite import Candidate
from asvbot.model import Case, Pair

ON_ONE_CORE = Plan(1, pinned=True, cpu_bound=True)


def trial(name, backend="a", **state):
    case = Case(name=f"{name}.time_it", params={"backend": repr(backend)})
    return Trial(Candidate(case), **{"plan": ON_ONE_CORE, **state})


def play(board, round_, noise=lambda trial: 0.001):
    rng = random.Random(round_.number)
    for each in round_.trials:
        head = array("d", [math.exp(rng.choice((-1, 1)) * noise(each))])
        each.pairs.append(Pair(round=round_.number, base=array("d", [1]), head=head))
    board.hand_in(round_)


def test_a_lane_starts_again_while_the_other_is_still_at_work():
    trials = [trial("one"), trial("two")]
    board = Board(trials, 1.0)
    slow = board.take()
    for _ in range(3):
        play(board, board.take())
    assert board.take() is None
    play(board, slow)
    board.settle()
    assert not board.is_cut_short
    assert [[pair.round for pair in each.pairs] for each in trials] == [[1, 2, 3]] * 2


def test_a_slow_import_is_not_repeated_on_the_off_chance():
    quick, costly = trial("quick"), trial("costly", start_seconds=4)
    board = Board([quick, costly], 1.0)
    for _ in range(2):
        play(board, board.take(), noise=lambda each: 0.1 if each is quick else 0.001)
    quick.judgement = replace(quick.judgement, pairs_to_go=5)
    assert board.take().trials == [quick, costly]
    assert board.take().trials == [quick]


def test_an_idle_lane_does_not_go_over_a_whole_large_suite_again():
    board = Board([trial(f"case{n}") for n in range(500)], 1.0)
    sizes = [len(board.take().trials) for _ in range(4)]
    assert sizes[:3] == [500] * 3
    assert sizes[3] < 100


def test_lanes_take_different_backends_before_they_double_up():
    board = Board([trial("one", "a"), trial("one", "b")], 1.0)
    assert [board.take().trials[0].case.backend for _ in range(2)] == ["a", "b"]


def test_a_heavy_case_gets_its_turn_with_no_other_lane_at_work():
    light, heavy = trial("light", "a"), trial("heavy", "b", is_heavy=True)
    board = Board([light, heavy], 1.0)
    running = board.take()
    with ThreadPoolExecutor(1) as other_lane:
        for expected in (heavy, light):
            waiting = other_lane.submit(board.take)
            assert not wait([waiting], timeout=0.1).done
            play(board, running)
            running = waiting.result()
            assert running.trials == [expected]
