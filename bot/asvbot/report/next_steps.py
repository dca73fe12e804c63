"""The commands that a reader may want next, made from the one that the report has."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from asvbot.judge.decision import Decision, State
from asvbot.model import Case, Report, Verdict

_WIDTH = 78
# In characters. A comment has to hold the commands whole.
_LONGEST_COMMAND, _LONGEST_FILTERS = 4000, 1200
# What a run of chosen cases does without.
_OF_THE_WHOLE_RUN = ("--bench", "--budget", "--shard", "--explain", "--also")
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


def next_steps(report: Report, decision: Decision) -> NextSteps:
    slower = [c for c in report.cases if c.verdict is Verdict.SLOWER and not c.accepted]
    can_accept = decision.state is State.UNKNOWN or any(r.is_slowdown for r in decision.reasons)
    can_accept &= not (report.conditions or report.release)
    if not (arguments := _arguments(report.command)):
        return NextSteps(can_accept=can_accept)

    def command(name: str, without: Sequence[str], *more: str) -> str:
        kept = (word for word in arguments if word.partition("=")[0] not in without)
        return for_a_shell(["asvbot", name, *kept, *more])

    finish = scope = bisect = ""
    if undecided := [c for c in report.cases if c.verdict is Verdict.INCONCLUSIVE]:
        scope, filters = _choosing(undecided, report)
        without = _OF_THE_WHOLE_RUN if filters else ("--budget",)
        finish = command("compare", without, *filters)
    worst = max(filter(_lacks_a_commit, slower), key=lambda case: case.magnitude, default=None)
    filters = _filters([_exactly(worst.label)] if worst else [])
    can_bisect = not (report.conditions or any(w.startswith(_CANNOT_BISECT) for w in arguments))
    if filters and can_bisect:
        bisect = command("bisect", (*_OF_THE_WHOLE_RUN, *_NOT_FOR_BISECT), *filters)
    return NextSteps(command("compare", ()), finish, scope, bisect, can_accept)


def bisecting(good: str, bad: str, label: str) -> str:
    return for_a_shell(["asvbot", "bisect", good[:12], bad[:12], *_filters([_exactly(label)])])


def for_a_shell(words: Sequence[str]) -> str:
    """On lines that fit a terminal, and that can be pasted together."""
    lines = [words[0]]
    for word in words[1:]:
        flag, value = word.split("=", 1) if re.match(r"--[a-z0-9-]+=", word) else ("", word)
        quoted = f"{flag} {shlex.quote(value)}".strip()
        if len(lines[-1]) + len(quoted) < _WIDTH:
            lines[-1] += f" {quoted}"
            continue
        lines[-1] += " "
        lines.append(f"  {flag} " if flag else "  ")
        # A shell joins the pieces of a word that is too long for one line.
        while len(lines[-1] + shlex.quote(value)) > _WIDTH:
            fits = (
                n for n in range(_WIDTH, 1, -1) if len(lines[-1] + shlex.quote(value[:n])) <= _WIDTH
            )
            size = next(fits, 1)
            # Not within a name or an escape, where there is a choice.
            ends = re.finditer(r"(?<!\\)[|.,]", value[:size])
            size = max((end.end() for end in ends if end.end() > size / 2), default=size)
            lines[-1] += shlex.quote(value[:size])
            value = value[size:]
            lines.append("")
        lines[-1] += shlex.quote(value)
    return "\\\n".join(lines)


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


def _choosing(wanted: Sequence[Case], report: Report) -> tuple[str, list[str]]:
    labels = {case.label for case in wanted}
    ran = (case for case in report.cases if case.verdict is not Verdict.SKIPPED)
    in_part = {case.name for case in ran if case.label not in labels}
    # A filter or a shard may have left out cases of a benchmark, which the report does not show.
    is_narrowed = bool(report.flag("bench") or report.shard)
    if not in_part:
        return "run", []
    patterns = (
        _exactly(c.label) if is_narrowed or c.name in in_part else _all_of(c) for c in wanted
    )
    if filters := _filters(patterns):
        return "cases", filters
    filters = [] if is_narrowed else _filters(map(_all_of, wanted))
    return "benchmarks" if filters else "run", filters


def _filters(patterns: Iterable[str]) -> list[str]:
    """None, if they are too long to read."""
    filters = [f"--bench={pattern}" for pattern in dict.fromkeys(patterns)]
    return filters if sum(map(len, filters)) <= _LONGEST_FILTERS else []


def _exactly(label: str) -> str:
    return f"^{_literal(label)}{'' if label.endswith(')') else '$'}"


def _all_of(case: Case) -> str:
    return f"^{_literal(case.name)}\\b" if case.params else _exactly(case.label)


def _literal(text: str) -> str:
    """Plainer than `re.escape`. A dot also stands for what is awkward in a shell."""
    plain = "".join(c if c.isprintable() and c not in "'`" else "." for c in text)
    return re.sub(r"[][(){}?*+|^$\\]", r"\\\g<0>", plain)
