"""Finds the cases that give the garbage collector clearly more to do, which asv does not time."""

from collections.abc import Iterator

from asvbot.measure.inspection.calls import Inspection
from asvbot.model import SIDES, Case, Finding, FindingKind

# About the least that CPython's collector spends on an object.
_SECONDS_PER_OBJECT = 2e-8
_LEAST_GROWTH, _LEAST_SHARE_OF_CALL = 1.5, 0.02


def garbage_findings(case: Case, inspection: Inspection) -> Iterator[Finding]:
    work = {side: account.collector_work for side, account in inspection.accounts.items()}
    base, head = map(work.get, SIDES)
    if base is None or head is None or not case.base:
        return
    cost = (head - base) * _SECONDS_PER_OBJECT
    if head > _LEAST_GROWTH * base and cost > _LEAST_SHARE_OF_CALL * case.base:
        yield Finding(kind=FindingKind.GARBAGE_GREW, detail=f"{base:,} → {head:,}")
