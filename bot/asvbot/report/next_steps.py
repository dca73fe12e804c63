"""The commands that a reader may want next, made from the one that the report has."""

import math
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from asvbot.judge.decision import Decision, State
from asvbot.model import OUT_OF_TIME, Case, Report, Verdict
from asvbot.names import Names, as_typed, is_id

_WIDTH, _LONGEST_COMMAND, _MOST_NAMES = 78, 4000, 5
_CHOOSING = ("--bench", "--case", "--undecided", "--worst", "--shard")
# What a run of chosen cases does without.
_OF_THE_WHOLE_RUN = (*_CHOOSING, "--budget", "--explain", "--also")
_NOT_FOR_BISECT = ("--hardware", "--affected-only", "--every-case")
_CANNOT_BISECT = ("--uncommitted", "--exact", "--base-wheel", "--head-wheel")


@dataclass(frozen=True)
class NextSteps:
    """Each is empty where it does not apply."""

    repeat: str = ""
    finish: str = ""
    # What `finish` runs: the undecided "cases", their "benchmarks", or the whole "run".
    finish_scope: str = ""
    bisect: str = ""
    can_accept: bool = False
    # Why cases are undecided: "time", which more of it cures, or "noise".
    lacking: str = ""


def next_steps(report: Report, decision: Decision, is_last_run: bool = False) -> NextSteps:
    """With `is_last_run`, the reader is where `--undecided` knows this run."""
    slower = [c for c in report.cases if c.verdict is Verdict.SLOWER and not c.accepted]
    undecided = [case for case in report.cases if case.verdict is Verdict.INCONCLUSIVE]
    # A wrong output is no cost to weigh.
    is_cost = any(not case.has_fault for case in slower)
    is_cost |= any(reason.kind == "shift" for reason in decision.reasons)
    can_accept = is_cost or decision.state is State.UNKNOWN
    can_accept &= not (report.conditions or report.release)
    is_short = any(case.detail in OUT_OF_TIME for case in undecided)
    lacking = "time" if is_short else "noise" * bool(undecided)
    if not (arguments := _arguments(report.command)):
        return NextSteps(can_accept=can_accept, lacking=lacking)
    names = Names(report.cases)

    def command(name: str, without: Sequence[str], *more: str) -> str:
        kept = (word for word in arguments if word.partition("=")[0] not in without)
        return for_a_shell(["asvbot", name, *kept, *more])

    finish = scope = bisect = ""
    budget = [f"--budget={_doubled_budget(report)}"] * is_short
    if undecided:
        scope, filters = ("cases", ["--undecided"]) if is_last_run else _choosing(undecided, names)
        finish = command(
            "compare", _OF_THE_WHOLE_RUN if filters else ["--budget"], *filters, *budget
        )
    worst = max(filter(_lacks_a_commit, slower), key=lambda case: case.magnitude, default=None)
    if worst and not (report.conditions or any(w.startswith(_CANNOT_BISECT) for w in arguments)):
        bisect = command(
            "bisect", (*_OF_THE_WHOLE_RUN, *_NOT_FOR_BISECT), *_cases([names.of(worst)])
        )
    without, filters = ["--budget"] * is_short, []
    if any(map(is_id, report.flag("case"))) or {"--undecided", "--worst"} & {*arguments}:
        without, filters = [*without, *_CHOOSING], _choosing(report.cases, names)[1]
    repeat = command("compare", without, *filters, *budget)
    return NextSteps(repeat, finish, scope, bisect, can_accept, lacking)


def bisecting(good: str, bad: str, name: str) -> str:
    return for_a_shell(["asvbot", "bisect", good[:12], bad[:12], *_cases([name])])


def for_a_shell(words: Sequence[str]) -> str:
    """On lines that can be pasted together. They fit a terminal, unless one word does not."""
    lines = [words[0]]
    for word in words[1:]:
        flag, value = word.split("=", 1) if re.match(r"--[a-z0-9-]+=", word) else ("", word)
        quoted = f"{flag} {shlex.quote(value)}".strip()
        if len(lines[-1]) + len(quoted) < _WIDTH:
            lines[-1] += f" {quoted}"
        else:
            lines.append(f"  {quoted}")
    return " \\\n".join(lines)


def _doubled_budget(report: Report) -> int:
    """In whole minutes, and at most a day."""
    spent = report.seconds
    with suppress(ValueError):
        spent = max([spent, *map(float, report.flag("budget"))])
    return 60 * max(1, math.ceil(min(2 * spent / 60, 24 * 60)))


def _lacks_a_commit(case: Case) -> bool:
    return not (case.cause and case.cause.culprit and case.cause.culprit.commits == 1)


def _arguments(command: str) -> list[str]:
    """A stranger's code may have written the report, so no other program gets into a command."""
    if len(command) > _LONGEST_COMMAND or not command.isprintable():
        return []
    try:
        words = shlex.split(command)
    except ValueError:
        return []
    return words[2:] if words[:2] == ["asvbot", "compare"] else []


def _choosing(wanted: Sequence[Case], names: Names) -> tuple[str, list[str]]:
    for scope, name_of in (("cases", names.of), ("benchmarks", names.of_benchmark)):
        if len(filters := _cases(map(name_of, wanted))) <= _MOST_NAMES:
            return scope, filters
    return "run", []


def _cases(names: Iterable[str]) -> list[str]:
    return [f"--case={as_typed(name[:500])}" for name in dict.fromkeys(names)]
