"""A test function is a benchmark, and each `parametrize` of it is one parameter."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..messages import Choice, Entry
from ..source import ADDRESS, aliased

FIXTURES = ("benchmark", "codspeed_benchmark")
MARKERS = ("codspeed_benchmark", "benchmark")
_BACKEND, _SHARES = "backend", "asvbot_share_process"
# The name of a parameter that is shown by its value alone.
_UNNAMED = "param1"


def has_fixture(item: Any) -> bool:
    code = getattr(item.function, "__code__", None)
    asked_for = code.co_consts if code and "getfixturevalue" in code.co_names else ()
    return any(name in item.fixturenames or name in asked_for for name in FIXTURES)


def marker_of(item: Any) -> Any:
    return next(filter(None, map(item.get_closest_marker, MARKERS)), None)


def name_of(node: Any, folder: str) -> str:
    """`tests/test_a.py::TestB::test_c[1]` is `tests/test_a.TestB.test_c`."""
    file = re.sub(r"\.py$|^\.$", "", os.path.relpath(node.path, folder))
    if function := getattr(node, "originalname", None):
        return f"{name_of(node.parent, folder)}.{function}"
    return ".".join([file, *node.nodeid.split("::")[1:]])


class Function:
    """One with all its items. `argnames` has those of each `parametrize`, in order."""

    def __init__(
        self, items: Sequence[Any], argnames: Sequence[Sequence[str]], aliases: Mapping[str, str]
    ) -> None:
        def texts(row: Iterable[str]) -> tuple[str, ...]:
            return tuple(aliased(ADDRESS.sub("", text), aliases) for text in row)

        rows = [_parameters(item, argnames) for item in items]
        if len({tuple(row) for row in rows}) > 1 or _repeats([texts(r.values()) for r in rows]):
            rows = [{_UNNAMED: item.callspec.id} for item in items]
        if _repeats([texts(row.values()) for row in rows]):
            rows = [{_UNNAMED: f"{row[_UNNAMED]} ({at})"} for at, row in enumerate(rows)]
        self._names, self._first = tuple(rows[0]), items[0]
        self._items = {texts(row.values()): item for row, item in zip(rows, items)}
        self._axes = tuple(tuple(dict.fromkeys(column)) for column in zip(*self._items))

    def item(self, choices: Sequence[Choice]) -> Any:
        """By its ids, or by its place where an id differs from one process to the next."""
        texts = tuple(
            axis[position] if text not in axis and len(axis) == count else text
            for axis, (text, position, count) in zip(self._axes, choices)
        )
        if len(choices) != len(self._axes) or texts not in self._items:
            raise LookupError("The test was listed with parameters that it now does not have.")
        return self._items[texts]

    def entry(self, name: str, file: str, tree: str) -> Entry:
        item, places = self._first, [{text: at for at, text in enumerate(a)} for a in self._axes]
        fixtures = (each[-1].func for _, each in sorted(item._fixtureinfo.name2fixturedefs.items()))
        code = "\n".join(filter(None, (_source(each, tree) for each in (item.function, *fixtures))))
        owners = (item.function, item.cls, item.module)
        return Entry(
            name=name,
            type="time",
            unit="seconds",
            version=hashlib.sha256(code.encode(errors="replace")).hexdigest(),
            code=code,
            param_names=self._names,
            params=self._axes,
            param_kinds=self._axes,
            location=(file, None, name),
            is_timed=True,
            is_inspectable=True,
            timeout=max(map(_timeout, self._items.values())) or None,
            cache_key=None,
            cache_timeout=None,
            higher_is_better=None,
            preload=None,
            combinations=tuple(tuple(p[t] for p, t in zip(places, row)) for row in self._items),
            is_test=True,
            shares_process=bool(
                next((getattr(o, _SHARES) for o in owners if hasattr(o, _SHARES)), 0)
            ),
        )


def _parameters(item: Any, argnames: Sequence[Sequence[str]]) -> dict[str, str]:
    if not hasattr(item, "callspec"):
        return {}
    ids, found = item.callspec._idlist, {}
    if len(ids) != len(argnames):
        return {_UNNAMED: item.callspec.id}
    for names, text in zip(argnames, map(str, ids)):
        if _BACKEND in names and len(names) > 1:
            found[_BACKEND] = backend = _word_for(item.callspec.params[_BACKEND])
            names = [name for name in names if name != _BACKEND]
            text = f"-{text}-".replace(f"-{backend}-", "-", 1)[1:-1] or text
        found["-".join(names)] = text
    return found


def _word_for(value: Any) -> str:
    names = (getattr(value, key, None) for key in ("__name__", "name"))
    return next((name for name in names if isinstance(name, str)), None) or str(value)


def _repeats(rows: Sequence[tuple[str, ...]]) -> bool:
    return len(set(rows)) < len(rows)


def _source(function: Any, tree: str) -> str:
    """Only the suite's own, since a plugin's changes with its release."""
    with contextlib.suppress(OSError, TypeError):
        if inspect.getfile(inspect.unwrap(function)).startswith(tree):
            return inspect.getsource(function)
    return ""


def _timeout(item: Any) -> float:
    """From pytest-timeout's marker."""
    marker = item.get_closest_marker("timeout")
    seconds = marker and (marker.args[0] if marker.args else marker.kwargs.get("timeout"))
    return float(seconds or 0)
