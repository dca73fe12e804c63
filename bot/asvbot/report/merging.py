"""One report from those of several machines. Each case keeps the machine that timed it."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from asvbot.model import Report


def merged(reports: Sequence[Report], problems: Iterable[str] = ()) -> Report:
    def joined(field: str) -> tuple[Any, ...]:
        return tuple(itertools.chain.from_iterable(getattr(report, field) for report in reports))

    def distinct(field: str) -> tuple[Any, ...]:
        return tuple({getattr(item, "name", item): item for item in joined(field)}.values())

    def without_hardware(flags: str) -> str:
        return " ".join(word for word in flags.split(" ") if not word.startswith("--hardware="))

    first = reports[0]
    update = {
        **{name: joined(name) for name in ("cases", "families")},
        **{name: distinct(name) for name in ("machines", "environments", "benchmarks")},
        **{name: distinct(name) for name in ("edited", "added", "warnings")},
        "problems": (*joined("problems"), *problems),
        "seconds": max(report.seconds for report in reports),
    }
    if len(reports) > 1:
        update |= {
            name: without_hardware(getattr(first, name)) for name in ("selection", "command")
        }
    return first.model_copy(update=update)
