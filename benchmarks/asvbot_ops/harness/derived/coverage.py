"""Which of MXNet's operators are timed, and how."""

from __future__ import annotations

import importlib
import pkgutil
from typing import Iterator

from ..operator import Operator
from .listing import Signature, registry
from .rows import row
from .traits import NOT_TIMED

_CATALOGUE = __name__.rsplit(".", 3)[0]


def written_rows() -> Iterator[Operator]:
    for module in pkgutil.iter_modules(importlib.import_module(_CATALOGUE).__path__):
        if module.name not in ("registry", "harness"):
            values = vars(importlib.import_module(f"{_CATALOGUE}.{module.name}")).values()
            yield from (value.operator for value in values if hasattr(value, "time_forward"))


def sort_registry() -> tuple[list[Signature], list[Signature], list[Signature]]:
    """Those with a written row, those with a derived one, and those not timed."""
    covered = {name for operator in written_rows() for name in operator.covers}
    written: list[Signature] = []
    derived: list[Signature] = []
    left_out: list[Signature] = []
    for each in registry():
        is_covered = covered.intersection(each.aliases)
        (written if is_covered else left_out if each.name in NOT_TIMED else derived).append(each)
    return written, derived, left_out


def derived_rows() -> list[Operator]:
    _, derived, left_out = sort_registry()
    # Only a build with MKLDNN registers its fused operators.
    has_mkldnn = any(signature.name.startswith("_sg_") for signature in [*derived, *left_out])
    return [row(signature, has_mkldnn) for signature in derived]
