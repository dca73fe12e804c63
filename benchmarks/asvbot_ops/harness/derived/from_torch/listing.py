"""The installed PyTorch's registry, from the two files that it generates its operators from.

Every build ships them, with all devices' kernels named, and reading them needs no slow import.
"""

from __future__ import annotations

import importlib.util
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

_SCHEMA = re.compile(r"(\w+)\.?(\w*)\((.*)\) -> (.*)")
_ARGUMENT = re.compile(r"(\w+(?:\([^)]*\))?[\w?\[\]]*) (\w+)(=)?")
_NO_FORMULA = re.compile(r"non_differentiable|not_implemented|(at::)?zeros_like")


class Argument(NamedTuple):
    type: str
    name: str
    has_default: bool


class Schema(NamedTuple):
    """One overload of an operator."""

    name: str
    overload: str
    arguments: tuple[Argument, ...]
    returns: str
    # Dispatch keys, such as CPU and CUDA. With none it is composed of other operators.
    keys: frozenset[str]
    tags: str
    # The arguments that have a derivative.
    differentiable: frozenset[str]


def packaged() -> Path | None:
    spec = importlib.util.find_spec("torchgen")
    return Path(spec.origin).with_name("packaged") if spec and spec.origin else None


def registry() -> dict[str, list[Schema]]:
    """Each public operator's overloads, bar those in place or with `out`. Empty with no PyTorch."""
    if not (folder := packaged()):
        return {}
    functions = _entries(folder / "ATen/native/native_functions.yaml", "func")
    derivatives = _entries(folder / "autograd/derivatives.yaml", "name")
    found = defaultdict(list)
    for full_name, entry in functions.items():
        is_public = not re.search(r"^_|_(\.|$)|backward|_jvp", full_name)
        if is_public and "!)" not in entry and (schema := _SCHEMA.match(entry)):
            name, overload, arguments, returns = schema.groups()
            delegate = re.search(r"structured_delegate: (\S+)", entry)
            tags = re.search(r"tags: (.*)", entry)
            found[name].append(
                Schema(
                    name,
                    overload,
                    tuple(Argument(t, n, bool(d)) for t, n, d in _ARGUMENT.findall(arguments)),
                    returns,
                    _keys(entry + (functions[delegate[1]] if delegate else "")),
                    tags[1] if tags else "",
                    _differentiable(derivatives.get(full_name, "")),
                )
            )
    return dict(found)


def _entries(path: Path, key: str) -> dict[str, str]:
    """The files are YAML, but PyTorch does not depend on a library that reads it."""
    text = re.sub(r"(?m)(^|\s)#.*", "", path.read_text("utf-8"))
    return {entry.partition("(")[0]: entry for entry in text.split(f"\n- {key}: ")[1:]}


def _keys(entry: str) -> frozenset[str]:
    keys = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^    ([\w, ]+):", entry))))
    if "ufunc_inner_loop" in entry:
        keys |= {"CPU", "CUDA"}
    return frozenset(() if "CompositeImplicitAutograd" in keys else keys)


def _differentiable(entry: str) -> frozenset[str]:
    if re.search(r"output_differentiability: \[false", entry, re.IGNORECASE):
        return frozenset()
    formulas = re.findall(r"(?m)^ +([\w, ]+): [\"']?(.*)", entry)
    names = (names for names, formula in formulas if not _NO_FORMULA.match(formula))
    return frozenset(re.findall(r"\w+", " ".join(names)))
