"""Keeps text from benchmarks, branches and logs as text."""

import re

from asvbot.host.logs import last_lines

_LONGEST_LINE = 300
_LONGEST_BLOCK = 1500
# Control characters, and those that reorder or break a line unseen.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def one_line(text: object) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…"


def ending(text: object) -> str:
    """The last lines of a log or traceback, where its cause is."""
    return last_lines(printable(text), _LONGEST_BLOCK)


def code(text: object) -> str:
    """A code span, inside which GitHub mentions nobody, links nothing and renders no markup."""
    line = one_line(text)
    ticks = "`" * (_longest_run_of_ticks(line) + 1)
    padding = " " * ("`" in line)
    return f"{ticks}{padding}{line}{padding}{ticks}" if line else ""


def cell(text: object) -> str:
    """A code span for a table, where a bar would end the cell even so."""
    return code(text).replace("|", "\\|")


def block(text: object) -> str:
    return fenced(ending(text), "text")


def fenced(text: object, language: str) -> str:
    """Whole, so the caller has to bound it."""
    content = printable(text)
    fence = "`" * max(3, _longest_run_of_ticks(content) + 1)
    return f"{fence}{language}\n{content}\n{fence}"


def _longest_run_of_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
