"""The whole report as a page."""

import statistics
from collections.abc import Sequence
from typing import Any

from asvbot.judge.acceptances import identity
from asvbot.model import SIDES, Case, Frame, Report
from asvbot.names import Names
from asvbot.report import figures, markdown, templating
from asvbot.report.causes import cause_view
from asvbot.report.escaping import one_line
from asvbot.report.pages import page
from asvbot.report.rows import Row, row_of
from asvbot.report.view import in_order_of_importance, view_of
from asvbot.stats.pairs import discounts_waits, values

_REST = "the rest: the call itself, and what the profile did not name"


def full_page(report: Report) -> str:
    names, run = Names(report.cases), view_of(report)
    say = templating.macros("case_phrases.j2")
    several = len({case.environment for case in report.cases}) > 1
    cases = []
    for case in in_order_of_importance(report.cases):
        row = row_of(case, names, several)
        cause = say.cause(cause_view(case, names), one_line) if case.cause else ""
        words = {
            "operation": names.of_operation(case),
            "verdict": say.word(row),
            "said": say.verdict(row),
            "mark": say.mark(row.mark),
            "findings": [say.finding(*finding, one_line) for finding in row.findings],
            "cause": [line.strip() for line in cause.splitlines() if line.strip()],
            "unchecked": [say.check(name, one_line) for name in case.unchecked],
        }
        cases.append({key: value for key, value in (_facts(case, row) | words).items() if value})
    return page("report.html.j2", cases, run=run, headline=markdown.headline(report))


def _facts(case: Case, row: Row) -> dict[str, Any]:
    size, symbol = figures.scale(case.base or case.head or 0, case.unit)
    culprits = (case.cause.culprit, *case.cause.other_culprits) if case.cause else ()
    sides = [values(pair, discounts_waits(case.pairs)) for pair in case.pairs]
    return {
        "id": identity(case),
        "name": row.name,
        "label": case.label,
        "environment": row.environment,
        "backend": case.backend,
        "tone": row.tone,
        "loss": case.ratio and (1 / case.ratio if case.higher_is_better else case.ratio),
        "commits": [each.bad for each in culprits if each],
        "values": [case.base, case.head],
        "base": row.base if case.base is None else f"{row.base} {row.unit}".strip(),
        "head": row.head if case.head is None else f"{row.head} {row.unit}".strip(),
        "change": row.change,
        "interval": row.interval,
        "detail": case.detail,
        "kernels": {side: list(names) for side, names in case.kernels.items() if names},
        "unit": [case.unit, symbol],
        "samples": sides
        and {
            side: [_quartiles(pair[n], size, case.unit) for pair in sides if pair[n]]
            for n, side in enumerate(SIDES)
        },
        "history": [value / size for value in case.history],
        "flames": _flames(case),
    }


def _quartiles(samples: Sequence[float], size: float, unit: str) -> list[float]:
    """With the extremes, for one process."""
    middle = statistics.quantiles([*samples] * (1 if samples[1:] else 2), method="inclusive")
    return [figures.plotted(value / size, unit) for value in (min(samples), *middle, max(samples))]


def _flames(case: Case) -> list[dict[str, Any]]:
    """Under one frame for the whole call, which has the row's own figures."""
    if not (case.cause and case.cause.flames and case.base and case.head):
        return []
    whole = Frame(name="", base=case.base, head=case.head, depth=-1)
    tops = [frame for frame in case.cause.flames if not frame.depth]
    base, head = (max(0, getattr(whole, s) - sum(getattr(f, s) for f in tops)) for s in SIDES)
    rest = [Frame(name=_REST, base=base, head=head)] * (
        max(base / case.base, head / case.head) > 0.005
    )
    return [
        frame.model_dump(include={"name", "path", "depth", "base", "head"})
        | {
            "times": [figures.quantity(value, case.unit) for value in (frame.base, frame.head)],
            "change": figures.change(frame.head / frame.base)
            if min(frame.base, frame.head) > 0
            else "",
        }
        for frame in (whole, *case.cause.flames, *rest)
    ]
