from verdicts import summary
from verdicts.subject import Subject
from verdicts.tools import Row, Run


def test_the_table_counts_misses_as_misses():
    rows = [
        Row(extra=5, verdict="slower", interval=(1.04, 1.06)),
        Row(extra=5, verdict="inconclusive", interval=(1.0, 1.04)),
        Row(extra=3, verdict="unchanged"),
        Row(extra=0, verdict="slower"),
    ]
    changed = Run(tool="asvbot", scenario="changed", neighbour=False, seconds=9, rows=rows)
    same = changed.model_copy(update={"scenario": "same", "rows": (), "family_alarms": 1})
    lines = summary.table([changed, same]).splitlines()
    assert {
        "| no change: runs with any alarm | 1 of 1 (100%) |",
        "| +5% found | 1 of 2 (50%) |",
        "| +3% found | 0 of 1 (0%) |",
        "| changed head: cases with a wrong alarm | 1 of 4 (25%) |",
        "| 95% intervals that cover the true ratio | 1 of 2 (50%) |",
    } <= set(lines)


def test_three_heads_give_each_case_each_change(tmp_path):
    subject = Subject.steady(tmp_path / "subject")
    heads = [subject.head((0, 3, 5), shift) for shift in range(3)]
    assert [sorted(head.extra[name] for head in heads) for name in subject.names] == [
        [0, 3, 5]
    ] * 36
