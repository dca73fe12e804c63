"""Finds an `@asvbot` command in a comment."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches

from markdown_it import MarkdownIt

from asvbot.choices import Size
from asvbot.github.events import MENTION

_VERBS = ("run", "bisect", "cancel", "accept", "help")
_CHOICES = ("undecided", "worst")
_KEYS = ("case", "bench", "backend", "size", "base", "commit")
_LONGEST = 1000
_LINE = re.compile(rf"^\s*{MENTION}(?![\w/-])[\s:,]*(\S*)\s*(.*?)\s*$", re.IGNORECASE)
_ARGUMENT = re.compile(
    r"""(\w+)\s*=\s*(?:"([^"]*)"|“([^”]*)”|`([^`]*)`|'([^']*)'(?!\S)|(\S*))\s*"""
)


@dataclass(frozen=True)
class Command:
    verb: str
    bench: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    # "undecided" or "worst", of the pull request's earlier runs.
    choice: str = ""
    backends: tuple[str, ...] = ()
    size: Size = Size.QUICK
    base: str = ""
    commit: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Mistake(Exception):
    """`kind` picks the reply's wording."""

    kind: str
    text: str = ""
    nearest: str = ""


def command_in(comment: str) -> Command | Mistake | None:
    """The first line that starts with the mention, outside quotations, lists and code."""
    for token in MarkdownIt("commonmark").disable("inline").parse(comment):
        for line in (
            token.content.splitlines() if token.type == "inline" and token.level == 1 else ()
        ):
            if found := _LINE.match(line[: _LONGEST + 1]):
                try:
                    return Mistake("too-long") if len(line) > _LONGEST else _parse(*found.groups())
                except Mistake as mistake:
                    return mistake
    return None


def _parse(word: str, rest: str) -> Command:
    verb = _one_of(word.lower().rstrip(".!:") or "help", _VERBS, "unknown-command")
    if verb == "accept" and not rest:
        raise Mistake("no-reason")
    if verb not in ("run", "bisect"):
        return Command(verb, reason=rest if verb == "accept" else "")
    values: dict[str, list[str]] = {key: [] for key in _KEYS}
    first, _, after = rest.partition(" ")
    choice = ""
    if (word := first.lower().rstrip(".!")) in _CHOICES:
        choice, rest = word, after.lstrip()
    while rest:
        argument = _ARGUMENT.match(rest)
        if not argument:
            word = rest.split()[0]
            raise Mistake("not-an-argument", word, "".join(get_close_matches(word, _CHOICES, n=1)))
        key = _one_of(argument[1].lower(), _KEYS, "unknown-argument")
        value = "".join(filter(None, argument.groups()[1:]))
        if not value or not value.isprintable():
            raise Mistake("no-value", key)
        if values[key] and key not in ("case", "bench", "backend"):
            raise Mistake("given-twice", key)
        values[key].append(value)
        rest = rest[argument.end() :]
    size, base, commit = ("".join(values[key]) for key in ("size", "base", "commit"))
    return Command(
        verb,
        bench=tuple(map(_regular_expression, values["bench"])),
        cases=tuple(values["case"]),
        choice=choice,
        backends=tuple(filter(None, ",".join(values["backend"]).split(","))),
        size=Size(_one_of(size.lower() or Size.QUICK, [*Size], "unknown-size")),
        base=base,
        commit=commit.lower(),
    )


def _one_of(word: str, known: Collection[str], kind: str) -> str:
    if word not in known:
        raise Mistake(kind, word, "".join(get_close_matches(word, known, n=1)))
    return word


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise Mistake("bad-pattern", pattern) from error
    return pattern
