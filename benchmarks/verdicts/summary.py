"""The table, from the runs."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence

from asvbot.model import Verdict
from verdicts.subject import OCCASIONAL_COSTS, STEADY_COSTS
from verdicts.tools import Row, Run

_CLEARED = (Verdict.UNCHANGED, Verdict.UNAFFECTED)
_COLUMNS = {
    "asvbot, quiet": ("asvbot", False),
    "asvbot, neighbour": ("asvbot", True),
    "asv, quiet": ("asv", False),
    "asv, neighbour": ("asv", True),
    "asv 1.02, quiet": ("asv 1.02", False),
    "asv 1.02, neighbour": ("asv 1.02", True),
    "pytest 5%, quiet": ("pytest 5%", False),
    "pytest 5%, neighbour": ("pytest 5%", True),
    "pytest 2%, quiet": ("pytest 2%", False),
    "pytest 2%, neighbour": ("pytest 2%", True),
}


def _share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def _rows(runs: Sequence[Run]) -> list[Row]:
    return [row for run in runs for row in run.rows]


def _only(runs: Sequence[Run], *scenarios: str) -> list[Run]:
    return [run for run in runs if run.scenario in scenarios]


def _found(runs: Sequence[Run], extra: int) -> list[bool]:
    return [row.verdict is Verdict.SLOWER for row in _rows(runs) if row.extra == extra]


def _seconds(runs: Sequence[Run]) -> str:
    # A run in the sandbox builds head again.
    times = [run.seconds for run in runs if not run.sandbox]
    if len(times) < 2:
        return f"{times[0]:.0f} s" if times else "-"
    return f"{statistics.median(times):.0f} s ({min(times):.0f} to {max(times):.0f})"


def _any_alarm(run: Run) -> bool:
    return run.family_alarms > 0 or any(row.verdict.is_alarm for row in run.rows)


def _is_wrong(row: Row) -> bool:
    return row.verdict is Verdict.FASTER or (row.verdict is Verdict.SLOWER and not row.extra)


def _overlooked(runs: Sequence[Run], kinds: Sequence[str]) -> str:
    rows = [row for row in _rows(_only(runs, "hidden")) if row.name.rpartition("_")[0] in kinds]
    return _share([row.verdict in _CLEARED for row in rows])


_LINES: dict[str, Callable[[Sequence[Run]], str]] = {
    "no change: runs with any alarm": lambda runs: _share([*map(_any_alarm, _only(runs, "same"))]),
    "the same, with a draw of ±4% for each install": lambda runs: _share(
        [*map(_any_alarm, _only(runs, "luck"))]
    ),
    "+5% found": lambda runs: _share(_found(_only(runs, "changed"), 5)),
    "+3% found": lambda runs: _share(_found(_only(runs, "changed"), 3)),
    "+3% or +5% called unchanged": lambda runs: _share(
        [row.verdict in _CLEARED for row in _rows(_only(runs, "changed")) if row.extra]
    ),
    "+2% found with `--threshold 1`": lambda runs: _share(_found(_only(runs, "fine"), 2)),
    "+50% in half of the processes: called unchanged": lambda runs: _overlooked(
        runs, OCCASIONAL_COSTS[:2]
    ),
    "+35% from every tenth call: called unchanged": lambda runs: _overlooked(
        runs, OCCASIONAL_COSTS[2:]
    ),
    "+10% of five other kinds: called unchanged": lambda runs: _overlooked(runs, STEADY_COSTS),
    "+20% found after a `setup` of 1 s": lambda runs: _share(_found(_only(runs, "setup"), 20)),
    "changed head: cases with a wrong alarm": lambda runs: _share(
        [*map(_is_wrong, _rows(_only(runs, "changed", "fine", "setup")))]
    ),
    "no change: cases inconclusive": lambda runs: _share(
        [row.verdict is Verdict.INCONCLUSIVE for row in _rows(_only(runs, "same"))]
    ),
    "95% intervals that cover the true ratio": lambda runs: _share(
        [
            row.interval[0] <= 1 + row.extra / 100 <= row.interval[1]
            for row in _rows(_only(runs, "same", "changed", "fine"))
            if row.interval
        ]
    ),
    "wall time, no change": lambda runs: _seconds(_only(runs, "same")),
    "wall time, two thirds changed": lambda runs: _seconds(_only(runs, "changed")),
    "wall time, `setup` of 1 s": lambda runs: _seconds(_only(runs, "setup")),
}


def _by_column(runs: Sequence[Run]) -> dict[str, list[Run]]:
    columns = {t: [r for r in runs if (r.tool, r.neighbour) == key] for t, key in _COLUMNS.items()}
    return {title: column for title, column in columns.items() if column}


def table(runs: Sequence[Run]) -> str:
    columns = _by_column(runs)
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [[title, *map(cell, columns.values())] for title, cell in _LINES.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def time_ratios(runs: Sequence[Run]) -> list[str]:
    return [
        f"{scenario}, {'neighbour' if neighbour else 'quiet'}: {share:.2f} of asv's time"
        for (scenario, neighbour), share in _shares_of_time(runs).items()
    ]


def in_brief(runs: Sequence[Run]) -> list[str]:
    """Of the quiet runs: the shares of asv's time; and false alarms, detection and hidden costs."""
    shares, own = _shares_of_time(runs), _by_column(runs)["asvbot, quiet"]
    alarms, hidden = [*map(_any_alarm, _only(own, "same"))], (*OCCASIONAL_COSTS, *STEADY_COSTS)
    return [
        "; ".join(f"{shares[scenario, False]:.2f}" for scenario in ("same", "changed")),
        f"{_share(alarms)}; {_share(_found(_only(own, 'changed'), 3))}; {_overlooked(own, hidden)}",
    ]


def _shares_of_time(runs: Sequence[Run]) -> dict[tuple[str, bool], float]:
    times: dict[tuple[str, bool], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in (run for run in runs if not run.sandbox):
        times[run.scenario, run.neighbour][run.tool].append(run.seconds)
    return {
        key: statistics.median(tools["asvbot"]) / statistics.median(tools["asv"])
        for key, tools in times.items()
        if {"asvbot", "asv"} <= tools.keys()
    }


def hidden_ratios(runs: Sequence[Run]) -> str:
    """What each kind of cost came to, as a check on how it was calibrated."""
    ratios: dict[str, list[float]] = defaultdict(list)
    for row in _rows(_only(runs, "hidden")):
        ratios[row.name.rpartition("_")[0]] += [row.ratio] if row.ratio else []
    return ", ".join(f"{k} {statistics.median(r):.2f}" for k, r in ratios.items() if r)
