"""Finds the cases whose calls need clearly more memory on head."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from asvbot.measure.inspection.calls import Inspection, inspect_all
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Finding, FindingKind

# The kernel's counts, and Python's arenas, are coarser than this.
_LEAST_BYTES = 1.5 * 2**20
_LEAST_PERCENT = 10
_REPEATS = 3


def memory_findings(
    inspections: Iterable[Inspection], launchers: Launchers, deadline: Deadline, limit: float | None
) -> dict[Candidate, list[Finding]]:
    """A growth has to show in every one of several pairs. Past `limit` percent it is worse."""
    least = min(_LEAST_PERCENT, limit or _LEAST_PERCENT)
    suspects = {each.candidate: [each] for each in inspections if _has_grown([each], least)}
    # Python's own allocator keeps what the imports have freed, and one side may have more of that.
    launchers = replace(launchers, variables={"PYTHONMALLOC": "malloc"})
    for _ in range(_REPEATS):
        again = inspect_all(list(suspects), launchers, deadline)
        seen = {c: [*own, new] for (c, own), new in zip(suspects.items(), again, strict=True)}
        suspects = {candidate: own for candidate, own in seen.items() if _has_grown(own, least)}
    findings = {}
    for candidate, own in suspects.items():
        is_worse = limit and _has_grown(own, limit)
        kind = FindingKind.MEMORY_OVER_THRESHOLD if is_worse else FindingKind.MEMORY_GREW
        detail = " → ".join(f"{peak / 2**20:.1f} MiB" for peak in _peaks(own[0]))
        findings[candidate] = [Finding(kind=kind, detail=detail)]
    return findings


def _has_grown(inspections: Sequence[Inspection], percent: float) -> bool:
    """From base's highest to head's lowest. A pair that the time did not reach says nothing."""
    pairs = [peaks for each in inspections if (peaks := _peaks(each))]
    if not pairs:
        return False
    base, head = max(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    return head - base > max(_LEAST_BYTES, base * percent / 100)


def _peaks(inspection: Inspection) -> list[int]:
    """Of both sides, or none."""
    accounts = (inspection.accounts.get(side) for side in SIDES)
    peaks = [each.peak for each in accounts if each and each.peak is not None]
    return peaks if len(peaks) == len(SIDES) else []
