"""`compare --shard`, and `merge`."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.commands.compare import compare
from asvbot.config.options import Options
from asvbot.measure import runner as running
from asvbot.measure.suite.shards import share_of
from asvbot.model import Shard
from asvbot.report.store import read_report, write_report
from tests.support.projects import assert_refused
from tests.support.reports import case, report

SUITE = """
    def track_cost(backend, n): return lib.COST if n == 2 else 1
    track_cost.params, track_cost.param_names = [["a", "b"], list({"x", "y", 2})], ["backend", "n"]
"""


def merge(project, *reports):
    files = [project.path.with_name(f"part-{n}.json") for n in range(len(reports))]
    for part, file in zip(reports, files, strict=True):
        write_report(part, file)
    done = project.asvbot("merge", *files, "--json", project.report_file)
    done.report = read_report(project.report_file) if project.report_file.exists() else None
    return done


@pytest.mark.slow
def test_the_shards_merge_into_the_whole_run_and_a_missing_one_is_said(project):
    project.suite(SUITE)
    project.branch({"lib.py": "COST = 2"})
    whole = project.compare()
    shards = [project.compare(f"--shard={number}/4") for number in (1, 2, 3, 4)]
    assert [(len(s.cases), s.returncode) for s in shards] == [(2, 0), (2, 0), (2, 1), (0, 0)]
    done = merge(project, *(shard.report for shard in reversed(shards)))
    assert done.returncode == 1 and "Got worse: 2 slower" in done.stdout
    assert {c.id: c.verdict for c in done.report.cases} == {
        c.id: c.verdict for c in whole.report.cases
    }
    assert (done.report.selection, done.report.command) == ("", whole.report.command)
    done = merge(project, shards[0].report, shards[1].report)
    short = done.report
    assert done.returncode == 3 and "no report for shard 3/4" in done.stdout
    assert short.problems == tuple(f"There is no report for shard {n}/4." for n in (3, 4))
    assert "Not all clear: 2 jobs with no result" in done.stdout


@pytest.mark.slow
def test_each_shard_takes_its_part_of_the_false_alarm_allowance(project, monkeypatch):
    project.branch({"lib.py": "COST = 2"})
    risks, schedule = [], running.Schedule
    monkeypatch.setattr(running, "Schedule", lambda *a: risks.append(a[3]) or schedule(*a))
    monkeypatch.chdir(project.path)
    for shard in (None, Shard(number=1, count=4)):
        compare("main", "HEAD", Options(shard=shard), mock.Mock())
    assert risks == [1, 0.25]


@given(st.lists(st.tuples(*[st.sampled_from("abcd")] * 3), unique=True), st.integers(1, 9))
def test_each_operation_falls_to_one_shard_in_any_order_of_listing(rows, count):
    cases = [case(name, params={"backend": backend, "n": n}) for name, backend, n in rows]
    shares = [
        share_of(Shard(number=number, count=count), cases[:: (-1) ** number])
        for number in range(1, count + 1)
    ]
    assert sorted(o for _, own in shares for o in own) == sorted({c.operation for c in cases})
    assert len({shard.listing for shard, _ in shares}) == 1
    assert all(sum(c.operation in own for c in cases) < len(cases) / count + 4 for _, own in shares)


def test_parts_that_do_not_fit_together(project):
    def part(number, count=2, listing="", **fields):
        shard = Shard(number=number, count=count, listing=listing)
        return report(case(f"time_{number}"), shard=shard, **fields)

    for other in (part(1), part(2, count=3)):
        assert_refused(merge(project, part(1), other), 2, "These shards overlap")
    for other in (part(2, head="c" * 40), part(2, command="asvbot compare --size=full")):
        assert_refused(merge(project, part(1), other), 2, "not parts of one run")
    (problem,) = merge(project, part(1), part(2, listing="other")).report.problems
    assert "listed different cases" in problem


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "1/0", "a/b", "1/999", ""])
def test_a_shard_that_cannot_be(project, text):
    assert_refused(project.asvbot("compare", f"--shard={text}"), 2, "--shard takes I/N")
