"""The whole report as one HTML file that needs no network. Its script draws it from this data."""

import json
import statistics
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from asvbot.model import Case, Report
from asvbot.report import figures, markdown, templating
from asvbot.report.rows import mark_of
from asvbot.report.view import view_of
from asvbot.stats.pairs import discounts_waits, values


def full_page(report: Report) -> str:
    data = json.dumps([_case(case) for case in report.cases], separators=(",", ":"))
    return (
        templating.environment()
        .get_template("report.html.j2")
        .render(
            run=view_of(report),
            headline=markdown.headline(report),
            # With no "<" left, no text can end the script element.
            cases=Markup(data.replace("<", "\\u003c")),
        )
    )


def _case(case: Case) -> dict[str, Any]:
    environment, name, params = case.operation
    sides = [values(pair, discounts_waits(case.pairs)) for pair in case.pairs]
    facts = {
        "label": case.label,
        "operation": f"{name}({', '.join(text for _, text in params)})",
        "environment": environment,
        "backend": case.backend,
        "verdict": case.verdict.value,
        "worse": case.is_worse,
        "ratio": case.ratio,
        "values": [case.base, case.head],
        "base": figures.quantity(case.base, case.unit),
        "head": figures.quantity(case.head, case.unit),
        "mark": mark_of(case),
        "change": figures.change(case.ratio),
        "interval": figures.interval(case.interval),
        "findings": [f"{each.kind} {each.detail}".strip() for each in case.findings],
        "detail": case.detail,
        "kernels": {side: list(names) for side, names in case.kernels.items() if names},
        "samples": [[_quartiles(pair[n]) for pair in sides] for n in (0, 1)] if sides else None,
        "history": case.history,
        "cause": case.cause and case.cause.model_dump(),
    }
    return {key: value for key, value in facts.items() if value}


def _quartiles(samples: Sequence[float]) -> list[float]:
    """With the extremes, for one process."""
    middle = statistics.quantiles(samples, method="inclusive") if len(samples) > 1 else samples[:1]
    return [float(f"{value:.4g}") for value in (min(samples), *middle, max(samples))]
