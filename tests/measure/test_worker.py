"""The worker's contract, against one live interpreter."""

import sys
import textwrap
from contextlib import contextmanager

import pytest

from asvbot.install.environments import Install
from asvbot.install.manifest import Manifest
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site, start_interpreter
from asvbot.measure.process.worker import requests
from asvbot.project.workspace import Workspace
from tests.support.projects import CLOCK

SUITE = """
    import os, time
    seen = []
    def time_it(n): spend(n)
    time_it.params = [1, 3]
    class WithSetup:
        def setup(self): spend(100); self.left = [1]
        def time_it(self): spend(self.left.pop())
    def track_calls(): seen.append(1); return len(seen)
    def track_nan(): return float("nan")
    def track_raises(): print("its own output"); raise ValueError("its cause")
    def track_aborts(): os.abort()
    def track_hangs(): time.sleep(600)
    def time_plain(): [[] for _ in range(100)]
    def time_cycles():
        for _ in range(100):
            cycle = []
            cycle.append(cycle)
"""
TIMEOUT = 60


@pytest.fixture(scope="module")
def interpreter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    (suite := folder / "project/benchmarks").mkdir(parents=True)
    (suite / "__init__.py").touch()
    (suite / "suite.py").write_text(CLOCK + textwrap.dedent(SUITE))
    workspace = Workspace(
        folder / "head", suite.parent, suite.parent, suite.relative_to(suite.parent)
    )
    workspace.create().clear_room()
    workspace.renew_tree()
    site = Site(
        Install(sys.executable, {}, Manifest(), folder, None, None), workspace, folder / "home"
    )
    worker = start_interpreter(site, 1, {}, Deadline())
    worker.ask(site.suite({}), TIMEOUT)
    worker.ask(requests.Load("suite"), TIMEOUT)
    yield worker
    worker.end()


@pytest.fixture
def opened(interpreter, tmp_path):
    @contextmanager
    def open_case(function, *choices, owner=None):
        fork = interpreter.fork(tmp_path)
        try:
            fork.ask(requests.Open(("suite", owner, function), choices, 0), TIMEOUT)
            yield fork
        finally:
            fork.end()

    return open_case


def test_it_lists_a_module(interpreter):
    entries = {e.name: e for e in interpreter.ask(requests.ListModule("suite"), TIMEOUT).entries}
    assert entries["suite.time_it"].params == (("1", "3"),)
    assert entries["suite.WithSetup.time_it"].is_timed and not entries["suite.track_nan"].is_timed


def test_a_slot_has_its_calls_and_neither_lead_in_nor_setup(opened):
    with opened("time_it", ("3", 1, 2)) as case:
        assert case.ask(requests.TimeSlot(5, lead_in=2), TIMEOUT).seconds == 15
    with opened("time_it", owner="WithSetup") as case:
        assert case.ask(requests.TimeSlot(5), TIMEOUT).seconds == 5


def test_a_fork_sees_nothing_of_an_earlier_one(opened):
    for _ in range(2):
        with opened("track_calls") as case:
            assert case.ask(requests.TakeValue(), TIMEOUT) == 1


@pytest.mark.parametrize(
    ("function", "words", "skipped", "timed_out"),
    [
        ("track_nan", "NaN", True, False),
        ("track_raises", r"(?s)its own output.*ValueError: its cause", False, False),
        ("track_aborts", "signal 6", False, False),
        ("track_hangs", "Timed out", False, True),
    ],
)
def test_a_fault_says_what_happened(opened, function, words, skipped, timed_out):
    with opened(function) as case, pytest.raises(Fault, match=words) as raised:
        case.ask(requests.TakeValue(), 0.2 if timed_out else TIMEOUT)
    assert (raised.value.skipped, raised.value.timed_out) == (skipped, timed_out)


def test_an_inspection_counts_what_is_left_for_the_collector(opened, tmp_path):
    counts = []
    for function in ("time_plain", "time_cycles"):
        with opened(function) as case:
            inspected = case.ask(requests.Inspect(str(tmp_path), calls_on=False), TIMEOUT)
            counts.append(inspected.account["collector_work"])
    assert counts == [0, 100]
