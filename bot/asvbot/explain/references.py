"""Head against a further commit, for `--also` and for the previous attempt."""

from asvbot.errors import AsvbotError
from asvbot.measure.comparison import time_affected
from asvbot.measure.opening import open_suite_between
from asvbot.measure.session import Session
from asvbot.model import Against, Report, Revision, storable


def with_reference(report: Report, reference: Revision, session: Session) -> Report:
    reported = {case.id for case in report.cases}
    session.observer.stage(f"Comparing with {reference.ref}")
    try:
        commits = reference.commit, report.head.commit
        with open_suite_between(session, *commits, session.budget()) as suite:
            wanted = [each for each in suite.selection.candidates if each.case.id in reported]
            timed = {case.id: case for case in time_affected(suite.session, suite.runner, wanted)}
    except AsvbotError as error:
        warning = storable(f"{reference.ref} could not be measured: {error}")
        return report.model_copy(update={"warnings": (*report.warnings, warning)})
    cases = []
    for case in report.cases:
        if other := timed.get(case.id):
            figures = {
                key: getattr(other, key) for key in ("verdict", "ratio", "interval", "pairs")
            }
            against = Against(commit=reference.commit, **figures)
            case = case.model_copy(update={"against": (*case.against, against)})
        cases.append(case)
    references = (*report.references, reference)
    return report.model_copy(update={"cases": tuple(cases), "references": references})
