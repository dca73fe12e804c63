"""`asvbot list`: the cases that a filter selects."""

from dataclasses import dataclass

from asvbot.config.options import Options
from asvbot.measure.opening import open_suite
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.model import Case, Verdict


@dataclass(frozen=True)
class Listed:
    labels: list[str]
    # The modules and environments whose cases are missing from those.
    failures: list[Case]


def list_cases(commit: str, options: Options, observer: Observer) -> Listed:
    with open_session(commit, commit, options, observer) as session, open_suite(session) as suite:
        labels = dict.fromkeys(each.case.label for each in suite.selection.candidates)
        failed = (Verdict.BROKEN, Verdict.FAILED, Verdict.NOT_RUN)
        settled = [*suite.installs.failures, *suite.selection.settled]
        return Listed(list(labels), [case for case in settled if case.verdict in failed])
