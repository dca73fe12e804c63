"""Slowdowns that a maintainer has accepted, which hold until they grow."""

from collections.abc import Mapping

from asvbot.model import Case, Family, Report, Verdict
from asvbot.names import digest, id_of

# They are kept in the comment, where they take room from the table.
MOST = 400


def acceptance(row: Case | Family) -> tuple[str, float]:
    """A slowdown's key, and the size that a later run may show before it has grown."""
    size = _size(row)
    widest = max(max(bound, 1 / bound) for bound in row.interval or (size,))
    threshold = row.threshold if isinstance(row, Case) else 0.01
    return _key(row), float(f"{max(widest, size * (1 + threshold)):.5g}")


def identity(row: Case | Family) -> str:
    """The same in every run."""
    if isinstance(row, Family):
        return family_identity(row.environment, row.backend, row.module)
    return id_of(row.environment, row.label)


def family_identity(environment: str, backend: str, module: str) -> str:
    return digest(environment, backend, module)


def newest(accepted: Mapping[str, float]) -> dict[str, float]:
    return dict(list(accepted.items())[-MOST:])


def still_needed(report: Report, accepted: Mapping[str, float]) -> dict[str, float]:
    as_on_base = (Verdict.UNCHANGED, Verdict.UNAFFECTED)
    gone = {_key(case) for case in report.cases if case.verdict in as_on_base}
    return {key: limit for key, limit in accepted.items() if key not in gone}


def applied(report: Report, accepted: Mapping[str, float]) -> Report:
    """Sets every row's `accepted`, whatever the file claimed."""

    def marked(row: Case | Family) -> Case | Family:
        holds = row.verdict is Verdict.SLOWER and _size(row) <= accepted.get(_key(row), 0)
        return row if holds == row.accepted else row.model_copy(update={"accepted": holds})

    rows = {name: tuple(map(marked, getattr(report, name))) for name in ("cases", "families")}
    return report.model_copy(update=rows)


def _size(row: Case | Family) -> float:
    """A change with no ratio is accepted at one value only, which is part of its key."""
    return max(row.ratio, 1 / row.ratio) if row.ratio else 1.0


def _key(row: Case | Family) -> str:
    if isinstance(row, Family) or row.ratio:
        return identity(row)
    return digest(row.environment, row.label, row.head)
