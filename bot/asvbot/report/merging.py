"""One report from those of several machines. Each case keeps the machine that timed it."""

import itertools
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from asvbot.errors import UsageError
from asvbot.model import Case, CaseId, Report, Shard, Verdict
from asvbot.stats.overall import overall

_SAME_FLAGS = ("size", "bench", "threshold")


def merged(
    reports: Sequence[Report], problems: Iterable[str] = (), reasons: Mapping[int, str] = {}
) -> Report:
    """A shard that is not among them becomes a problem, with any reason under its number."""

    def joined(field: str) -> tuple[Any, ...]:
        return tuple(itertools.chain.from_iterable(getattr(report, field) for report in reports))

    def distinct(field: str) -> tuple[Any, ...]:
        return tuple({getattr(item, "name", item): item for item in joined(field)}.values())

    first = reports[0]
    for other in reports:
        if _question(other) != _question(first):
            raise UsageError(
                f"These are not parts of one run: {_question(first)}; {_question(other)}."
            )
    cases = _each_once(joined("cases")) if len(reports) > 1 else first.cases
    imports = sorted(joined("imports"), key=lambda each: (each.is_worse, bool(each.brought_by)))
    update = {
        "cases": cases,
        "overall": overall(cases) if len(reports) > 1 else first.overall,
        "imports": tuple({(each.environment, each.package): each for each in imports}.values()),
        "families": joined("families"),
        **{name: distinct(name) for name in ("machines", "environments", "benchmarks")},
        **{name: distinct(name) for name in ("edited", "added", "warnings", "references")},
        "not_installed": distinct("not_installed"),
        "problems": (*joined("problems"), *problems, *_gaps(reports, reasons)),
        "seconds": max(report.seconds for report in reports),
        "pull_request": max(report.pull_request for report in reports),
        "shard": None,
    }
    is_one_kind = len({report.flag("hardware") for report in reports}) == 1
    dropped = ("--shard=",) if is_one_kind else ("--shard=", "--hardware=")
    for name in ("selection", "command"):
        words = getattr(first, name).split(" ")
        update[name] = " ".join(word for word in words if not word.startswith(dropped))
    return first.model_copy(update=update)


def _question(report: Report) -> str:
    """What the parts of a run have in common. Each hardware has backends of its own."""
    commits = f"{report.head.commit[:12]} against {report.base.commit[:12]}"
    flags = [f"--{name}={value}" for name in _SAME_FLAGS for value in report.flag(name)]
    flags += (f"{side}: {label}" for side, label in sorted(report.conditions.items()))
    return f"{commits} {shlex.join(flags)}".strip()


def _each_once(cases: Iterable[Case]) -> tuple[Case, ...]:
    """Every shard tells of an environment that failed, and one machine skips another's cases."""
    kept: dict[tuple[CaseId, str], Case] = {}
    for case in cases:
        key = case.id, case.detail if case.is_environment else ""
        kept[key] = max(kept.get(key, case), case, key=_weight)
    return tuple(kept.values())


def _weight(case: Case) -> tuple[bool, bool]:
    return case.is_worse, case.verdict is not Verdict.SKIPPED


def _gaps(reports: Iterable[Report], reasons: Mapping[int, str]) -> Iterator[str]:
    splits: dict[object, list[Shard]] = defaultdict(list)
    for report in reports:
        if report.shard:
            splits[report.flag("hardware"), report.flag("backend")].append(report.shard)
    for shards in splits.values():
        numbers, count = [shard.number for shard in shards], shards[0].count
        if len(set(numbers)) < len(numbers) or any(shard.count != count for shard in shards):
            given = ", ".join(map(str, shards))
            raise UsageError(f"These shards overlap: {given}. Give each shard of one split once.")
        for number in sorted(set(range(1, count + 1)) - set(numbers)):
            reason = reasons.get(number, "")
            yield f"There is no report for shard {number}/{count}. {reason}".strip()
        if len({shard.listing for shard in shards}) > 1:
            yield "The shards' machines listed different cases, so some may have run on none."
