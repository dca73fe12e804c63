"""Steps and drift, in result files that asv itself wrote."""

import math
import random
from pathlib import Path

import pytest
from asv.machine import Machine
from asv.results import Results
from asv.runner import BenchmarkResult
from hypothesis import given
from hypothesis import strategies as st

import steps
from asvbot.commands.history import open_issues
from asvbot.history.timelines import timelines
from asvbot.stats.changes import changes_in
from tests.support import runs
from tests.support.github import REPO
from tests.support.projects import assert_refused

PLATEAUS = [level for level in (1, 0.97, 0.89, 0.945) for _ in range(15)]


def series(shape, seed, count=60):
    rng = random.Random(seed)
    return [shape(at) * rng.gauss(1, 0.01) for at in range(count)]


def found(values, higher_is_better=False):
    return [each for each in changes_in(values, 0.02, higher_is_better) if each.is_regression]


@pytest.mark.parametrize("seed", range(10))
def test_steps_drift_and_nothing(seed):
    (step,) = found(series(lambda at: 1.1 if at >= 40 else 1, seed))
    assert 38 <= step.good < 40 == step.bad and not step.is_drift
    (drift,) = found(series(lambda at: 1 + at / 500, seed))
    assert drift.is_drift and drift.ratio == pytest.approx(1.118, abs=0.02)
    assert found(series(lambda at: 1, seed)) == []
    assert found(series(lambda at: 1.2 if 20 < at < 40 else 1, seed)) == []
    assert found(series(lambda at: 1.1 if at >= 40 else 1, seed), higher_is_better=True) == []


def test_small_steps_are_placed_and_flat_series_are_left_alone():
    total = steps.score(200)
    assert total.placed >= 0.95 * total.steps > 300 and total.flat_named <= 2


def test_plateaus_a_few_percent_apart():
    values = [level * random.Random(n).gauss(1, 0.003) for n, level in enumerate(PLATEAUS)]
    assert [(c.bad, c.is_worse, c.is_undone) for c in changes_in(values, 0.02, False)] == [
        (15, False, False),
        (30, False, False),
        (45, True, False),
    ]


def test_exact_values_and_small_steps_that_add_up():
    assert [(c.bad, c.ratio) for c in found([4, 4, 4, 5, 5, 5])] == [(3, pytest.approx(1.25))]
    (drift,) = found([1000 + 10 * (at // 10) for at in range(60)])
    assert drift.is_drift and drift.ratio == pytest.approx(1.05)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_a_series_that_flips_between_two_speeds_has_no_step(share):
    def flipping(seed):
        rng = random.Random(seed)
        return series(lambda at: 1.3 if rng.random() < share else 1, seed + 100, count=100)

    assert sum(bool(changes_in(flipping(seed), 0.02, False)) for seed in range(50)) <= 1


@given(st.randoms(use_true_random=False))
def test_a_steps_range_holds_most_of_it(rng):
    levels = [rng.uniform(1, 3) for _ in range(6)]
    values = [v * rng.gauss(1, 0.01) for v in levels for _ in range(rng.choice([1, 1, 2, 20]))]
    for step in (each for each in changes_in(values, 0.02, False) if not each.is_drift):
        assert math.log(values[step.bad] / values[step.good]) / math.log(step.ratio) > 0.69


def test_small_spikes_do_not_hide_a_short_level_far_beyond_them():
    values = [1.13] * 30 + [0.92] * 3 + [1.02] * 60
    for at in (10, 20, 50, 70, 80):
        values[at] *= 1.025
    steps = [(each.bad, each.is_worse) for each in changes_in(values, 0.02, False)]
    assert steps == [(30, False), (33, True)]


def test_only_a_step_that_stands_gets_an_issue(github):
    open_issues(runs.eventful_history(), github.access(), REPO)
    bodies = "".join(issue["body"] for issue in github.state.issues)
    assert "+6.0%" in bodies and "+32.0%" not in bodies and "time_just_back" not in bodies
    assert "--case time_undone" in bodies


def write_with_asv(folder, machine_name, environment, commit, values):
    machine = Machine()
    machine.machine = machine_name
    machine.save(str(folder))
    results = Results({"machine": machine_name}, {}, commit, 0, "3.11", environment, {})
    for name, value in values.items():
        benchmark = {"name": f"suite.{name}", "params": [], "version": None}
        results.add_result(benchmark, BenchmarkResult([value], [None], [None], 0, "", None))
    results.save(str(folder))


@pytest.mark.slow
def test_history_from_a_projects_own_results(project, github, tmp_path):
    project.suite("def track_cost(): return lib.COST\ndef track_jumpy(): return lib.COST")
    commits = [project.commit() for _ in range(13)]
    assert_refused(project.asvbot("history"), 2, "asvbot history --record")
    assert "too few to tell" in project.asvbot("history", "--record").stdout
    (recorded, _) = sorted((project.path / "results").glob("*/*-*.json"))
    here, environment = recorded.parent.name, Results.load(str(recorded)).env_name
    for at, commit in enumerate(commits[:-2]):
        values = {"track_cost": 0.5 if at < 6 else 1, "track_jumpy": 1 + at % 2 / 5}
        write_with_asv(project.path / "results", here, environment, commit, values)
        # Another machine takes over halfway and is slower, which is no regression.
        name, value = ("old", 1) if at < 6 else ("new", 9)
        write_with_asv(project.path / "results", name, environment, commit, {"track_cost": value})

    flags = ["history", "--html", tmp_path / "site", "--open-issues", REPO]
    done, again = (project.asvbot(*flags, env=github.env()) for _ in range(2))
    day = project.git.run("log", "-1", "--format=%cs", commits[6]).strip()
    assert f"+100%  0.5 → 1  suite.track_cost on {here}\n" in done.stdout
    assert f"A step at {commits[6][:10]} of {day}, A change" in done.stdout
    assert "1 of 4 series" in done.stdout and "Opened" not in again.stdout
    assert [issue["title"] for issue in github.state.issues] == [
        f"Benchmarks got worse at {commits[6][:10]}"
    ]
    assert (tmp_path / "site/index.html").read_text().count('"label":"suite.track_') == 4

    project.git.run("checkout", "--quiet", "-b", "feature")
    project.commit({"lib.py": "COST = 2"})
    cases = project.compare().cases
    assert [finding.kind for finding in cases["track_cost"].findings] == ["regressed-on-base"]
    assert [finding.kind for finding in cases["track_jumpy"].findings] == ["known-noisy"]


def test_a_stored_history_of_format_1_opens_whole():
    lines = timelines([Path(__file__).with_name("format-1")], ["a" * 40, "b" * 40])
    assert [(line.machine, line.label, line.unit, line.values) for line in lines] == [
        ("bench", "suite.time_it(1)", "seconds", (0.001, 0.0015)),
        ("bench", "suite.time_it(2)", "seconds", (0.002, 0.003)),
    ]
