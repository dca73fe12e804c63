"""The table and the plot, from the runs."""

import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from asvbot.model import Verdict
from verdicts.tools import Row, Run

_COLUMNS = {
    "asvbot, quiet": ("asvbot", False),
    "asvbot, neighbour": ("asvbot", True),
    "asv, quiet": ("asv", False),
    "asv, neighbour": ("asv", True),
}


def _share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def _rows(runs: Sequence[Run]) -> list[Row]:
    return [row for run in runs for row in run.rows]


def _only(runs: Sequence[Run], scenario: str) -> list[Run]:
    return [run for run in runs if run.scenario == scenario]


def _found(runs: Sequence[Run], extra: int) -> list[bool]:
    return [row.verdict is Verdict.SLOWER for row in _rows(runs) if row.extra == extra]


def _seconds(runs: Sequence[Run]) -> str:
    times = [run.seconds for run in runs]
    if len(times) < 2:
        return f"{times[0]:.0f} s" if times else "-"
    return f"{statistics.median(times):.0f} s ({min(times):.0f} to {max(times):.0f})"


def _any_alarm(run: Run) -> bool:
    return run.family_alarms > 0 or any(row.verdict.is_alarm for row in run.rows)


def _is_wrong(row: Row) -> bool:
    return row.verdict is Verdict.FASTER or (row.verdict is Verdict.SLOWER and not row.extra)


_LINES: dict[str, Callable[[Sequence[Run]], str]] = {
    "no change: runs with any alarm": lambda runs: _share([*map(_any_alarm, _only(runs, "same"))]),
    "no change: cases inconclusive": lambda runs: _share(
        [row.verdict is Verdict.INCONCLUSIVE for row in _rows(_only(runs, "same"))]
    ),
    "+5% found": lambda runs: _share(_found(_only(runs, "changed"), 5)),
    "+3% found": lambda runs: _share(_found(_only(runs, "changed"), 3)),
    "+3% or +5% called unchanged": lambda runs: _share(
        [row.verdict is Verdict.UNCHANGED for row in _rows(_only(runs, "changed")) if row.extra]
    ),
    "changed head: cases with a wrong alarm": lambda runs: _share(
        [*map(_is_wrong, _rows(_only(runs, "changed")))]
    ),
    "95% intervals that cover the true ratio": lambda runs: _share(
        [r.interval[0] <= 1 + r.extra / 100 <= r.interval[1] for r in _rows(runs) if r.interval]
    ),
    "wall time, no change": lambda runs: _seconds(_only(runs, "same")),
    "wall time, two thirds changed": lambda runs: _seconds(_only(runs, "changed")),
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
    times: dict[tuple[str, bool], dict[str, list[float]]] = {}
    for run in runs:
        times.setdefault((run.scenario, run.neighbour), {}).setdefault(run.tool, []).append(
            run.seconds
        )
    return [
        f"{scenario}, {'neighbour' if neighbour else 'quiet'}: asvbot takes "
        f"{statistics.median(tools['asvbot']) / statistics.median(tools['asv']):.2f} of asv's time"
        for (scenario, neighbour), tools in times.items()
        if len(tools) == 2
    ]


def plot(runs: Sequence[Run], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for title, column in _by_column(runs).items():
        sizes = sorted({row.extra for row in _rows(column)})
        shares = [100 * statistics.fmean(_found(column, size)) for size in sizes]
        colour = "C0" if title.startswith("asvbot") else "C1"
        axes.plot(sizes, shares, "o--" if "neighbour" in title else "o-", color=colour, label=title)
    axes.axvline(2, color="grey", linewidth=0.8, linestyle=":")
    axes.set(xlabel="true slowdown (%); the dotted line is asvbot's threshold", ylim=(-3, 103))
    axes.set_ylabel("cases called slower (%)")
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)
