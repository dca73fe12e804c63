"""How often `--explain` is right, and what it costs. Run it from the benchmarks folder."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.model import Cause
from causes.seeded import Subject, unit_seconds


@dataclass(frozen=True)
class Trial:
    is_first: bool
    names_another: bool
    has_commit: bool
    is_explained: bool
    seconds: float


def _trial(subject: Subject, *flags: str) -> Trial:
    report, _, seconds = subject.library.compare("--explain", *flags)
    (case,) = report.cases
    cause, slowed = case.cause or Cause(), subject.slowed
    names = [each.name for each in cause.hotspots]
    callees = {each.callee for each in cause.hotspots} - {""}
    # Those that it really does spend the time in.
    callees = {name for name in callees if "sin" not in name} - {
        "shared" * (slowed.kind == "caller")
    }
    commits = [(c.bad, c.commits) for c in (cause.culprit, *cause.other_culprits) if c]
    trial = Trial(
        is_first=names[:1] == [slowed.name],
        names_another=bool({*names, *callees} - {slowed.name}),
        has_commit=commits == [(subject.culprit, 1)],
        is_explained=case.cause is not None,
        seconds=seconds,
    )
    shares = [f"{each.name} {each.share:.0%} {each.callee}" for each in cause.hotspots]
    print(
        f"{slowed.name}, {subject.depth} merges deep, {case.verdict} {case.ratio:.3f}:",
        *shares,
        cause.no_hotspot,
        *cause.problems,
        f"{len(commits)} culprits",
        trial,
        file=sys.stderr,
    )
    return trial


def _count(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m causes", description=__doc__)
    add = parser.add_argument
    add("--bisections", type=int, default=20, help="projects slowed by 11 to 20%%, in 64 commits")
    add("--small", type=int, default=20, help="projects slowed by 3%%, in one commit")
    add("--seed", type=int, default=0, help="the first project's number")
    options, units = parser.parse_args(), unit_seconds()
    with tempfile.TemporaryDirectory() as scratch:
        folder, first = Path(scratch), options.seed
        large = [
            _trial(Subject(folder, number, (11, 12, 20)[number % 3], 64, units))
            for number in range(first, first + options.bisections)
        ]
        small = [
            _trial(Subject(folder, number, 3, 1, units), "--threshold=1")
            for number in range(first, first + options.small)
        ]
    small = [each for each in small if each.is_explained]
    times = [each.seconds for each in large if each.is_explained] or [0.0]
    for row in (
        ("", "measured", "target"),
        ("---", "---", "---"),
        (
            "10% or more in one function: named first",
            _count([t.is_first for t in large]),
            "19 of 20",
        ),
        ("the same: another function named", _count([t.names_another for t in large]), "1 of 20"),
        (
            "3%, of those called slower: another function named",
            _count([t.names_another for t in small]),
            "1 of 20",
        ),
        ("the same: the right one named first", _count([t.is_first for t in small]), ""),
        (
            "the right commit out of 64, with nested merges",
            _count([t.has_commit for t in large]),
            "19 of 20",
        ),
        (
            "time that `--explain` adds",
            f"{statistics.median(times):.0f} s, at most {max(times):.0f}",
            "30 s",
        ),
    ):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
