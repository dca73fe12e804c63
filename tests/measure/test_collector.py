"""The garbage collector's work is part of what users pay."""

import pytest

from tests.support.projects import CLOCK

LIBRARY = """
def work():
    for _ in range(1000):
        node = []
        node.append({})
"""


def test_under_asv_new_cycles_are_a_finding(project):
    project.write({"lib.py": LIBRARY.format("None")})
    project.suite(
        "def time_it(): lib.work(); spend(2e-4)\ndef time_other(): spend(2e-4)", clock=True
    )
    project.branch({"lib.py": LIBRARY.format("node")})
    cases = project.compare().cases
    assert [[f.kind for f in case.findings] for case in cases.values()] == [["garbage-grew"], []]


@pytest.mark.slow
def test_under_pytest_it_runs_as_the_tests_plugin_has_it(project):
    tests = f"""
import gc, pytest, lib
{CLOCK}
pytestmark = pytest.mark.benchmark(timer=timer)
def work(): spend(lib.COST if gc.isenabled() else 1)
def test_default(benchmark): benchmark(work)
@pytest.mark.benchmark(timer=timer, disable_gc=True)
def test_disabled(benchmark): benchmark(work)
def test_codspeed(codspeed_benchmark): codspeed_benchmark(work)
"""
    project.write({"asv.conf.json": None, "pyproject.toml": "", "tests/test_a.py": tests})
    project.branch({"lib.py": "COST = 2"})
    verdicts = project.compare("main", "-E", "existing").verdicts
    assert {label.rpartition("_")[2]: verdict for label, verdict in verdicts.items()} == {
        "default": "slower",
        "disabled": "unchanged",
        "codspeed": "unchanged",
    }
