from types import SimpleNamespace

from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import with_findings
from asvbot.measure.process.connection import Fault
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case


def test_a_case_that_the_budget_did_not_reach_shows_its_untimed_failure():
    case = Case(name="suite.time_it", verdict="inconclusive", detail="The budget ran out.")
    target = SimpleNamespace(entry=SimpleNamespace(is_inspectable=True))
    faults = {"head": Fault("Traceback\nValueError: bad axis")}
    found = with_findings(case, Inspection(Candidate(case, {"head": target}), {}, faults), {})
    assert found.detail == "Traceback\nAn untimed call failed on head: ValueError: bad axis"
    assert (found.verdict, found.unchecked) == ("inconclusive", ("kernels",))
