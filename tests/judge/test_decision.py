"""When a run, and a pull request, may pass."""

from pathlib import Path

import pytest

from asvbot.choices import Size
from asvbot.config.settings import GPU_BACKENDS, Settings
from asvbot.github.board import Board
from asvbot.judge import acceptances
from asvbot.judge.decision import decide, decide_run
from asvbot.judge.ledger import Ledger
from asvbot.judge.reasons import Scope
from asvbot.judge.rules import scope_under, with_max_loss
from asvbot.model import Case, Family, Finding, Pair
from asvbot.report.store import read_report
from tests.support.reports import case, report

TESTS = Path(__file__).parents[1]
FINE = [case(f"fine_{n}") for n in range(9)]
SHIFT = Family(module="", cases=9, verdict="slower", ratio=1.02, interval=(1.01, 1.03))
SLOWER = case("a", "slower", 1.5)


def open_case(low, high, pairs=0, name="a", **fields):
    pairs = [Pair(round=n, base=[1], head=[1]) for n in range(pairs)]
    return case(
        name, "inconclusive", (low * high) ** 0.5, interval=(low, high), pairs=pairs, **fields
    )


def after(*reports, ledger=None, commit="b", **scope):
    ledger = ledger or Ledger()
    for each in reports:
        each = each if isinstance(each, str) else acceptances.applied(each, ledger.accepted)
        ledger = ledger.after_result(commit, each, Scope(gpu_backends=GPU_BACKENDS, **scope))
        ledger = ledger.shortened()
    return ledger


def state(*reports, commit="b", **details):
    return decide(after(*reports, commit=commit, **details), commit).state


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (SLOWER, "slowdown"),
        (case("a", "broken", None), "fault"),
        (case("a", findings=[Finding(kind="fails-on-head")]), "intermittent"),
        (case("a", findings=[Finding(kind="output-differs")]), "finding"),
        (open_case(1.48, 3.57), "probably-slower"),
        (open_case(1.03, 1.06), "probably-slower"),
        (open_case(0.9, 1.11), "unbounded"),
        (open_case(0.85, 1.05, higher_is_better=True), "unbounded"),
        (open_case(0.99, 1.01, pairs=5), "unbounded"),
        (open_case(0.9, 1.06, max_loss=0.05), "unbounded"),
        (case("a", "inconclusive", None), "unbounded"),
        (case("a", findings=[Finding(kind="fails-sometimes")]), "flaky"),
        (case("a", "not-run", None), "not-compared"),
        (case("a", "removed", None, unchecked=["time"]), "not-compared"),
        (case("a", unchecked=["head"]), "not-compared"),
        (Case(name="environment uv-py3.8", verdict="not-run"), "not-compared"),
        (open_case(0.7, 1.09, pairs=6), None),
        (open_case(0.9, 1.15, threshold=0.2), None),
        (case("a", "failed", None), None),
        (case("a", findings=[Finding(kind="fails-sometimes", on_base=True)]), None),
        (case("a", "skipped", None), None),
    ],
)
def test_one_case_among_a_thousand_decides(row, reason):
    others = [case(f"fine_{n}") for n in range(999)]
    assert [each.kind for each in decide_run(report(row, *others)).reasons] == [reason] * bool(
        reason
    )


@pytest.mark.parametrize("verdict", ["failed", "skipped", "added", "fixed"])
def test_a_run_that_compared_nothing_does_not_pass(verdict):
    assert decide_run(report(case("a", verdict, None))).exit_status == 3


def test_a_case_on_the_gpu_keeps_its_doubt_through_a_run_on_the_cpu():
    ledger = after(report(*FINE, open_case(1, 2, params={"backend": "cub"})))
    assert state(report(*FINE), ledger=ledger) == "unknown"
    assert state(report(*FINE, case("a", params={"backend": "cub"})), ledger=ledger) == "pass"


def test_a_filtered_run_settles_the_doubts_about_its_cases_and_no_other():
    ledger = after(report(*FINE, open_case(1, 2), open_case(1, 2, name="b")))
    assert state(report(case("a")), ledger=ledger, is_filtered=True) == "unknown"
    assert state(report(case("a")), report(case("b")), ledger=ledger, is_filtered=True) == "pass"
    assert state(report(case("a")), is_filtered=True) == "unknown"
    assert state(report(case("a")), ledger=after("It died."), is_filtered=True) == "unknown"


def test_accepted_doubts_hold_for_that_commit_alone():
    doubtful = report(*FINE, open_case(0.9, 1.2))
    ledger = after(doubtful).with_doubts_accepted()
    assert state(ledger=ledger) == state(doubtful, ledger=ledger) == "pass"
    assert state(report(*FINE, open_case(1.5, 3)), ledger=ledger) == "unknown"
    assert state(doubtful, ledger=ledger, commit="c") == "unknown"


def test_an_accepted_slowdown_is_no_doubt_until_it_may_have_grown():
    ledger = after(report(SLOWER)).with_slowdowns_accepted()
    assert state(report(open_case(1.4, 1.52)), ledger=ledger) == "pass"
    assert state(report(open_case(1.4, 1.7)), ledger=ledger) == "unknown"


@pytest.mark.parametrize("verdict", ["removed", "skipped", "failed", "not-run", "inconclusive"])
def test_a_slowdown_is_cleared_by_nothing_but_a_measurement(verdict):
    ledger = after(report(SLOWER), report(*FINE, case("a", verdict, None)))
    assert state(ledger=ledger) == state(report(*FINE), ledger=ledger) == "fail"
    assert state(report(case("a")), ledger=ledger, size=Size.FULL) == "fail"
    assert state(report(case("a")), ledger=ledger) == "pass"


@pytest.mark.parametrize(
    ("row", "settings", "is_loose"),
    [
        (case("a", threshold=0.9), {}, True),
        (case("a", threshold=0.9, asv_threshold=0.9), {}, False),
        (case("a", threshold=0.9, asv_threshold=0.9), {"thresholds": {"a": 5}}, True),
        (case("a", threshold=0.066), {"threshold": 6.6}, False),
        (case("a", threshold=0.01), {}, False),
        (case("a"), {"memory_threshold": 25}, True),
        (case("a", "unaffected", None), {"affected_only": False}, True),
        (case("a", "unaffected", None), {}, False),
    ],
)
def test_looser_rules_are_told_by_what_each_case_was_held_to(row, settings, is_loose):
    assert scope_under(Settings(**settings), Scope(), report(row)).is_loose == is_loose


def test_a_looser_run_changes_nothing_that_stands():
    for first in (report(SLOWER), report(open_case(1, 2)), report(case("a"))):
        ledger = after(first).having(accepted={"key": 1.5})
        for loose in (report(case("a")), report(open_case(1, 9)), "It died."):
            assert after(loose, ledger=ledger, is_loose=True) == ledger
    assert state(report(case("a")), is_loose=True) == "unknown"
    assert state(report(SLOWER), is_loose=True) == "fail"


def test_the_bound_is_the_base_branchs():
    lenient = report(open_case(0.9, 1.2, max_loss=9))
    assert state(with_max_loss(lenient, Settings())) == "unknown"
    assert state(with_max_loss(lenient, Settings(max_loss=25))) == "pass"


def test_a_value_with_no_ratio_is_cleared_or_accepted_like_any_other():
    worse = report(case("a", "slower", None, head=3.0))
    assert state(worse, report(case("a", ratio=None, head=0.0))) == "pass"
    assert state(worse, ledger=after(worse).with_slowdowns_accepted()) == "pass"


def test_a_fault_goes_when_it_is_fixed_and_not_when_it_is_accepted():
    wrong = case("a", findings=[Finding(kind="output-differs")], params={"backend": "cub"})
    ledger = after(report(wrong, case("module", "broken", None)))
    ledger = ledger.with_slowdowns_accepted().with_doubts_accepted()
    assert len(ledger.standing) == 2 and state(report(*FINE), ledger=ledger) == "fail"
    assert state(report(*FINE, case("a", params={"backend": "cub"})), ledger=ledger) == "pass"


def test_a_shift_of_many_cases_needs_them_all_measured_again():
    ledger = after(report(*FINE, families=[SHIFT]))
    doubt = SHIFT.model_copy(update={"verdict": type(SHIFT.verdict).INCONCLUSIVE})
    assert state(report(*FINE, families=[doubt]), ledger=ledger) == "fail"
    assert state(report(*FINE[:2]), ledger=ledger, is_filtered=True) == "fail"
    assert state(report(*FINE), ledger=ledger) == "pass"


@pytest.mark.parametrize(("verdict", "held"), [("slower", "fail"), ("inconclusive", "unknown")])
def test_what_is_past_the_room_in_a_comment_needs_a_whole_run(verdict, held):
    def many(verdict, count=1000):
        return report(*(case(f"time_{n}", verdict, 2 - n / 2000) for n in range(count)))

    ledger = after(many(verdict))
    assert state(many("unchanged", 400), ledger=ledger, is_filtered=True) == held
    assert state(many("unchanged"), ledger=ledger) == "pass"


@pytest.mark.parametrize("version", [1, 2])
def test_the_state_in_a_released_comment_opens_whole(version):
    """The files are from those releases. They must never be edited to make this pass."""
    board = Board.read((TESTS / f"github/format-{version}.md").read_text("utf-8"))
    memory, commit = board.memory, board.commit
    assert Board.read(board.body) == board and "Got worse" in board.result
    assert (memory.run.commit, len(memory.handled), memory.seen) == (commit, 3, commit)
    assert (memory.accepted_by, memory.accepted_for) == ("maintainer", "It is worth it")
    kept = case("kept", "slower", 1.2)
    assert state(report(*FINE), ledger=memory, commit=commit) == "fail"
    assert state(report(case("a"), kept), ledger=memory, commit=commit) == "pass"
    # That release let an undecided case pass, with no bound on its loss.
    assert decide(memory.with_slowdowns_accepted(), commit).state == "unknown"


@pytest.mark.parametrize(("outcome", "accepted"), [("clear", "pass"), ("worse", "fail")])
def test_what_an_acceptance_would_have_led_to_in_format_1_holds(outcome, accepted):
    stored = {"is_worse": True, "slowdowns": {"07b462d97d": 1.53}, "outcome_if_accepted": outcome}
    memory = Board().memory.model_validate(stored | {"result_commit": "b"})
    assert state(ledger=memory.with_slowdowns_accepted()) == accepted
    assert state(report(case("a")), ledger=memory) == "pass"


def test_a_released_report_gets_its_decision():
    stored = read_report(TESTS / "report/format-1-second-release.json")
    assert [(r.kind, r.name) for r in decide_run(stored).reasons] == [
        ("slowdown", "suite.time_work")
    ]
