"""When a pull request may merge."""

import random

import pytest

from tests.support.direct import Direct
from tests.support.pulls import PullRequest
from tests.support.reports import case


@pytest.mark.slow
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
    doubts, forgiven, has_result = set(), set(), False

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
            is_covered, doubts, forgiven, has_result = False, set(), set(), False
        elif order == "label":
            pull.remote.labels[:] = [name for name in pull.remote.labels if "bench" not in name]
            pull.label(rng.choice(["benchmark", "benchmark:gpu", "benchmark:full"]))
        else:
            pull.say(f"@asvbot {order}{' Meant' * (order == 'accept')}")
        is_short = None
        if order == "accept":
            if not any(standing.values()) and has_result:
                is_covered, forgiven = True, forgiven | doubts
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
                is_open = each.verdict == "inconclusive" and each.label not in accepted
                (doubts.add if is_open else doubts.discard)((each.label, request.size))
                if each.verdict == "unchanged" and not request.is_partial:
                    accepted.discard(each.label)
                if each.verdict == "broken" or (
                    each.verdict == "slower" and each.label not in accepted
                ):
                    kinds.add(each.verdict)
            if not request.base:
                is_missing = not cpu or ("gpu" in request.hardware and not gpu)
                is_short, has_result = is_missing, True
                is_covered = is_covered if request.is_partial else not is_missing

        is_worse = any(standing.values())
        has_passed = pull.checks[-1:] == ["success"]
        assert pull.remote.labels.count("performance regression") == is_worse
        assert has_passed == (pull.status == "success")
        assert not (has_passed and (is_worse or is_short or not is_covered))
        assert not has_passed or doubts <= forgiven
        assert has_passed or is_worse or doubts or is_short is not False or not is_covered
        assert not (is_worse and "🟢" in pull.comment.partition("\n")[0])
        passes += has_passed
    assert 0 < passes < 25
