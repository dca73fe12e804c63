"""Real histories, in which a commit's cost is the sum of its files' numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.explain.bisection import Bisection
from asvbot.explain.steps import Step, steps
from tests.support.projects import IDENTITY


@given(st.integers(1, 64).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n))), st.data())
def test_the_range_is_the_culprit_and_its_broken_neighbours(sizes, data):
    count, culprit = sizes
    broken = data.draw(st.sets(st.integers(1, count), max_size=8)) - {count}
    (step,) = steps(count, lambda at: None if at in broken else float(at >= culprit))
    assert step.good < culprit <= step.bad and broken >= set(range(step.good + 1, step.bad))


@given(st.lists(st.integers(1, 64), min_size=2, max_size=2, unique=True), st.floats(0.3, 0.7))
def test_two_parts_are_both_found(places, part):
    found = steps(64, lambda at: part * (at >= places[0]) + (1 - part) * (at >= places[1]))
    assert [(step.good, step.bad) for step in found] == [(at - 1, at) for at in sorted(places)]


@pytest.mark.parametrize("count", [8, 32])
def test_a_slowdown_spread_over_many_commits_is_a_range(count):
    assert steps(count, lambda at: at / count) == [Step(0, count, 1.0)]


class History:
    def __init__(self, project):
        self.git, self.project, self.count = project.git, project, 0
        self.base = project.commit()

    def commit(self, cost="0", on=None):
        if on:
            self.git.run("checkout", "--quiet", "--detach", on)
        self.count += 1
        return self.project.commit({f"costs/{self.count}": cost})

    def merge(self, *tips, on):
        self.git.run("checkout", "--quiet", "--detach", on)
        self.git.run("merge", "--no-ff", "--no-gpg-sign", "--no-edit", *tips, env=IDENTITY)
        return self.git.commit("HEAD")

    def cost(self, commit):
        paths = [path for path in self.git.files(commit) if path.startswith("costs/")]
        texts = [self.git.read(commit, path) for path in paths]
        return sum(float(t) for t in texts if t != "half") + (texts.count("half") == 2)

    def share(self, before, after, quick):
        share = self.cost(after) - self.cost(before)
        return round(share) if quick and min(abs(share), abs(share - 1)) < 0.35 else share

    def culprits(self, head, base=None):
        bisection = Bisection(self.git, self.share)
        found = bisection.culprits(base or self.base, head)
        assert all(each.commits == 1 for each in found)
        return [(each.bad, pytest.approx(each.share), each.only_merged) for each in found]


@pytest.fixture
def history(project):
    return History(project)


def test_it_goes_into_nested_merges_and_an_octopus(history):
    bad = history.commit("1", on=history.commit())
    inner = history.merge(history.commit(), on=history.commit(on=history.base))
    aside = history.commit(on=history.base)
    outer = history.merge(aside, history.commit(on=inner), on=history.commit(on=history.base))
    assert history.culprits(history.commit(on=outer)) == [(bad, 1, False)]


def test_two_harmless_branches_leave_the_merge(history):
    one, other = (history.commit("half", on=history.base) for _ in range(2))
    merge = history.merge(one, on=other)
    assert history.culprits(history.commit()) == [(merge, 1, True)]
    # The same, where a pull request has caught up with its base branch.
    assert history.culprits(merge, base=one) == [(merge, 1, True)]


def test_one_part_in_a_merge_and_one_beside_it(history):
    aside, straight = history.commit("0.7"), history.commit("0.3", on=history.base)
    head = history.merge(history.commit(on=aside), on=straight)
    assert history.culprits(head) == [(aside, 0.7, False), (straight, 0.3, False)]


@pytest.mark.parametrize("upstream", ["-3", "3"])
def test_an_old_branch_is_not_blamed_for_what_it_lacks(history, upstream):
    base = history.commit(upstream)
    bad = history.commit("1", on=history.commit(on=history.base))
    caught_up = history.merge(base, on=history.commit())
    assert history.culprits(history.commit(on=caught_up), base) == [(bad, 1, False)]
    assert history.culprits(history.merge(bad, on=base), base) == [(bad, 1, False)]


def test_a_small_part_that_there_was_no_time_to_confirm_names_no_commit(project):
    history = History(project)
    commits = [history.commit(cost) for cost in ("0", "0.3", "0", "0.7")]

    def share(before, after, quick):
        return history.share(before, after, False) if before == history.base else None

    found = Bisection(history.git, share).culprits(history.base, commits[-1])
    assert [each.bad for each in found] == commits[-1:]
