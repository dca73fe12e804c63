"""Text for a parameter's value that is the same in every process. Mostly it is asv's own."""

from __future__ import annotations

import enum
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..messages import Choice
from ..source import ADDRESS, aliased

_SET = re.compile(r"{([^{}:()\[\]]+)}")
_WORD = re.compile(r"[^\W_]+")
_LITERALS = (str, bytes, int, float, complex, bool, type(None))
_DEEPEST = 8


class Parameters:
    def __init__(self, aliases: dict[str, str]) -> None:
        self._aliases = aliases

    def texts(self, values: Sequence[Any]) -> list[str]:
        return numbered([self._text(value) for value in values])

    def kind(self, value: Any, depth: int = 0) -> str:
        """A literal's text is all there is to it. An object's can change with its library."""
        if type(value) in _LITERALS:
            return self._text(value)
        if type(value) in (tuple, list, dict) and depth < _DEEPEST:
            items = value.items() if isinstance(value, dict) else value
            return f"({', '.join(self.kind(item, depth + 1) for item in items)})"
        name = value.name if isinstance(value, enum.Enum) else getattr(value, "__name__", "")
        return f"{type(value).__name__} {name if isinstance(name, str) else ''}"

    def chosen(self, axes: Sequence[Sequence[Any]], choices: Sequence[Choice]) -> tuple[Any, ...]:
        if len(axes) != len(choices):
            raise LookupError("The benchmark has other parameters than when it was listed.")
        return tuple(self._find(values, *choice) for values, choice in zip(axes, choices))

    def _find(self, values: Sequence[Any], text: str, position: int, count: int) -> Any:
        """By its text, as values may come in any order, or else by the likest text or its place."""
        if position < len(values) and self._text(values[position]) == text:
            return values[position]
        texts = self.texts(values)
        if text in texts:
            return values[texts.index(text)]
        words = Counter(_WORD.findall(text))
        likeness = [sum((words & Counter(_WORD.findall(each))).values()) for each in texts]
        likest = [at for at, each in enumerate(likeness) if each == max(likeness)]
        if len(values) != count or (len(likest) > 1 and position not in likest):
            raise LookupError(f"The parameter {text} was listed, but this process has no such one.")
        return values[position if position in likest else likest[0]]

    def _text(self, value: Any) -> str:
        return aliased(_steady_repr(value, 0), self._aliases)


def numbered(texts: Sequence[str]) -> list[str]:
    """Those that are equal, as asv does with values."""
    counts, unique = Counter(texts), []
    so_far: Counter[str] = Counter()
    for text in texts:
        unique.append(f"{text} ({so_far[text]})" if counts[text] > 1 else text)
        so_far[text] += 1
    return unique


def _steady_repr(value: Any, depth: int) -> str:
    """With no address, and with sets in order."""
    kind, text = type(value), repr(value)
    if kind in _LITERALS:
        return text
    if kind not in (set, frozenset, dict, list, tuple) or not value or depth == _DEEPEST:
        text = ADDRESS.sub("", text)
        return _SET.sub(lambda found: f"{{{', '.join(sorted(found[1].split(', ')))}}}", text)
    parts = [_steady_repr(item, depth + 1) for item in value]
    if kind is dict:
        parts = [f"{k}: {_steady_repr(v, depth + 1)}" for k, v in zip(parts, value.values())]
    inside = ", ".join(sorted(parts) if kind in (set, frozenset) else parts)
    if kind is frozenset:
        return f"frozenset({{{inside}}})"
    return text[0] + inside + "," * (kind is tuple and len(parts) == 1) + text[-1]
