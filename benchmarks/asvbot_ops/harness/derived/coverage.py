"""Which of a framework's operators are timed, and how."""

from __future__ import annotations

import importlib
import pkgutil
from dataclasses import dataclass, field
from typing import Iterator

from ..operator import Operator

_CATALOGUE = __name__.rsplit(".", 3)[0]


@dataclass(frozen=True)
class Coverage:
    """Each by the operator's registered name. All are empty if the framework is not installed."""

    written: dict[str, Operator] = field(default_factory=dict)
    derived: dict[str, Operator] = field(default_factory=dict)
    # Why each of the others is not timed.
    gaps: dict[str, str] = field(default_factory=dict)


def written_rows() -> Iterator[Operator]:
    for module in pkgutil.iter_modules(importlib.import_module(_CATALOGUE).__path__):
        if not module.name.startswith(("registry", "harness")):
            values = vars(importlib.import_module(f"{_CATALOGUE}.{module.name}")).values()
            yield from (value.operator for value in values if hasattr(value, "time_forward"))


def covered() -> dict[str, Operator]:
    return {name: row for row in written_rows() for name in row.covers}
