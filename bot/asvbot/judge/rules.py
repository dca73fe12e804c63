"""Holds a report to the base branch's settings, whatever it was measured with."""

import math
from dataclasses import replace

from asvbot.config.criteria import threshold_of
from asvbot.config.settings import Settings
from asvbot.judge.reasons import Scope, was_compared
from asvbot.model import Case, Report, Verdict


def with_max_loss(report: Report, settings: Settings) -> Report:
    update = {"max_loss": settings.max_loss / 100}
    cases = tuple(case.model_copy(update=update) for case in report.cases)
    return report.model_copy(update={"cases": cases})


def scope_under(settings: Settings, scope: Scope, result: Report | str) -> Scope:
    is_loose = isinstance(result, Report) and _is_loose(result, settings)
    if isinstance(result, Report) and result.conditions:
        scope = replace(scope, has_other_base=True)
    return replace(scope, is_loose=is_loose, gpu_backends=settings.gpu_backends)


def _is_loose(report: Report, settings: Settings) -> bool:
    def is_let_off(case: Case) -> bool:
        if case.verdict is Verdict.UNAFFECTED and not settings.affected_only:
            return True
        allowed = threshold_of(case.label, settings, case.asv_threshold)
        # A row for a module or an environment has no threshold of its own.
        return was_compared(case) and case.threshold > allowed

    limits = (
        (report.memory_threshold, settings.memory_threshold),
        (report.import_threshold, settings.import_threshold),
    )
    allows_more = any((own or math.inf) > (allowed or math.inf) for own, allowed in limits)
    return allows_more or any(map(is_let_off, report.cases))
