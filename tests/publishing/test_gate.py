"""When a pull request may merge."""

import base64
import json
import random

import pytest

from asvbot.config.settings import Settings
from asvbot.github.board import Board
from asvbot.github.memory import Memory
from asvbot.model import Case, Family, Finding, Size
from asvbot.publishing import gate
from asvbot.report import accepting
from tests.support.direct import Direct
from tests.support.pulls import PullRequest
from tests.support.reports import case, report

FINE = [case(f"fine_{n}") for n in range(9)]
SHIFT = Family(module="", cases=9, verdict="slower", ratio=1.02, interval=(1.01, 1.03))


def after(*reports, memory=None, settings=None, **scope):
    memory = memory or Memory()
    for each in reports:
        each = accepting.applied(each, memory.accepted)
        memory = gate.after_result(memory, "b", each, gate.Scope(**scope), settings or Settings())
    return memory


def ruling(*reports, **details):
    return gate.ruling(after(*reports, **details), "b")


@pytest.mark.installs
@pytest.mark.parametrize("seed", range(6))
def test_over_any_events_the_check_passes_only_with_nothing_standing(
    project, github, examples, seed
):
    """Against a plain model, which knows only what each run was asked for and what it said."""
    rng = random.Random(seed)
    project.commit()
    way = Direct(github, examples if seed % 2 else None)
    pull = PullRequest(project, github, examples, way, {"lib.py": "COST = 2"})
    standing, accepted, is_covered, passes = {}, set(), False, 0

    def job(backend, request):
        names = ["a", "b"] + ["big"] * (request.size == "full")
        verdicts = ["unchanged"] + ["slower", "broken", "inconclusive"] * (rng.random() < 0.3)
        return [
            case(name, rng.choice(verdicts), 1.5, params={"backend": backend})
            for name in (request.bench or names)
            if backend == "numpy" or "gpu" in request.hardware
        ] * (rng.random() > 0.1)

    for step in range(25):
        order = rng.choice(
            ["push", "label", "label", "run", "run bench=a", "run base=main", "accept"]
        )
        if order == "push":
            pull.push({"lib.py": f"COST = {step + 3}"})
            is_covered = False
        elif order == "label":
            pull.remote.labels[:] = [name for name in pull.remote.labels if "bench" not in name]
            pull.label(rng.choice(["benchmark", "benchmark:gpu", "benchmark:full"]))
        else:
            pull.say(f"@asvbot {order}{' Meant' * (order == 'accept')}")
        is_short = None
        if order == "accept":
            accepted |= {label for (label, _), kinds in standing.items() if "slower" in kinds}
            standing = {key: kinds - {"slower"} for key, kinds in standing.items()}
        elif rng.random() < 0.1:
            pull.say("@asvbot cancel")
            is_short = True
        else:
            request = way.request
            cpu, gpu = job("numpy", request), job("cub", request)
            way.end(*cpu, on_gpu=gpu)
            for each in [] if request.base else cpu + gpu:
                kinds = standing.setdefault((each.label, request.size), set())
                if each.verdict in ("unchanged", "slower"):
                    kinds.clear()
                if each.verdict == "unchanged" and not request.is_partial:
                    accepted.discard(each.label)
                if each.verdict == "broken" or (
                    each.verdict == "slower" and each.label not in accepted
                ):
                    kinds.add(each.verdict)
            if not request.base:
                is_missing = not cpu or ("gpu" in request.hardware and not gpu)
                is_short = is_missing or any(each.verdict == "inconclusive" for each in cpu + gpu)
                is_covered = is_covered if request.is_partial else not is_short
        is_worse = any(standing.values())
        has_passed = pull.checks[-1:] in (["success"], ["neutral"], ["skipped"])
        assert pull.remote.labels.count("performance regression") == is_worse
        assert has_passed == (pull.status == "success")
        assert not (has_passed and (is_worse or is_short or not is_covered))
        assert has_passed or is_worse or is_short is not False or not is_covered
        assert not (is_worse and "🟢" in pull.comment.partition("\n")[0])
        passes += has_passed
    assert 0 < passes < 25


@pytest.mark.parametrize(("undecided", "expected"), [(0, "all"), (2, "enough"), (3, "too-little")])
def test_four_in_five_cases_must_be_decided(undecided, expected):
    open_ones = [case(f"open_{n}", "inconclusive") for n in range(undecided)]
    skipped = [case(f"skip_{n}", "skipped") for n in range(50)]
    assert ruling(report(*FINE[:8], *open_ones, *skipped)) == expected


def test_the_gpu_and_an_environment_that_was_not_built_count_by_themselves():
    assert (
        ruling(report(*FINE, case("a", "inconclusive", params={"backend": "cub"}))) == "too-little"
    )
    assert (
        ruling(report(*FINE, Case(name="environment uv-py3.8", verdict="not-run"))) == "too-little"
    )


@pytest.mark.parametrize("verdict", ["removed", "skipped", "failed", "not-run", "inconclusive"])
def test_a_slowdown_is_cleared_by_nothing_but_a_measurement(verdict):
    memory = after(report(case("a", "slower", 1.5)), report(*FINE, case("a", verdict, None)))
    assert gate.ruling(memory, "b") == ruling(report(*FINE), memory=memory) == "worse"
    assert ruling(report(case("a")), memory=memory, size=Size.FULL) == "worse"
    assert ruling(report(case("a")), memory=memory) == "all"


def test_a_value_with_no_ratio_is_cleared_or_accepted_like_any_other():
    worse = report(case("a", "slower", None, head=3.0))
    assert ruling(worse, report(case("a", ratio=None, head=0.0))) == "all"
    assert ruling(worse, memory=gate.after_accepting(after(worse))) == "all"


def test_a_fault_goes_when_it_is_mended_and_not_when_it_is_accepted():
    wrong = case("a", findings=[Finding(kind="output-differs")], params={"backend": "cub"})
    memory = gate.after_accepting(after(report(wrong, case("module", "broken", None))))
    assert len(memory.standing) == 2 and ruling(report(*FINE), memory=memory) == "worse"
    assert ruling(report(*FINE, case("a", params={"backend": "cub"})), memory=memory) == "all"


def test_a_shift_of_many_cases_needs_them_all_measured_again():
    memory = after(report(*FINE, families=[SHIFT]))
    doubt = SHIFT.model_copy(update={"verdict": type(SHIFT.verdict).INCONCLUSIVE})
    assert ruling(report(*FINE, families=[doubt]), memory=memory) == "worse"
    assert ruling(report(*FINE[:2]), memory=memory, is_filtered=True) == "worse"
    assert ruling(report(*FINE), memory=memory) == "all"


def test_slowdowns_past_the_room_in_a_comment_need_a_whole_run():
    def many(verdict, count=1000):
        return report(*(case(f"time_{n}", verdict, 2 - n / 2000) for n in range(count)))

    memory = after(many("slower"))
    assert ruling(many("unchanged", 400), memory=memory, is_filtered=True) == "worse"
    assert ruling(many("unchanged"), memory=memory) == "all"


@pytest.mark.parametrize("outcome", ["clear", "worse"])
def test_a_regression_in_a_comment_of_format_1_stands(outcome):
    # The key is the one that the first release gave the case `a`.
    stored = {"is_worse": True, "slowdowns": {"07b462d97d": 1.53}, "outcome_if_accepted": outcome}
    stored |= {
        "result_commit": "b",
        "accepted": {"0123456789": 1.2},
        "run": {"id": "1", "commit": "b"},
    }
    hidden = base64.b64encode(json.dumps(stored).encode()).decode()
    memory = Board.read(f"Text\n\n<!-- asvbot-memory {hidden} -->\n<!-- asvbot b -->").memory
    assert Board.read(Board(memory=memory).body).memory == memory
    assert memory.accepted == stored["accepted"] and memory.run.id == "1"
    assert ruling(report(*FINE), memory=memory) == "worse"
    assert ruling(report(case("a")), memory=memory) == "all"
    assert gate.ruling(gate.after_accepting(memory), "b") == outcome.replace("clear", "all")
