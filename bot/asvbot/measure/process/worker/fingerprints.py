"""A digest of all that a case can reach, to tell whether a call has changed any of it."""

from __future__ import annotations

import functools
import gc
import hashlib
import pickle
import sys
import types
from typing import Any

from .clocks import Real

_MOST_SECONDS = 3
_MACHINERY = ("_pytest", "pluggy", "logging", "typing", "_abc", "_asvbot_worker")
_DESCRIPTORS = (
    *(property, classmethod, staticmethod, types.MemberDescriptorType, types.GetSetDescriptorType),
)


def fingerprint(inputs: list[object], packages: list[str]) -> bytes | None:
    """Of the inputs, and of the globals of those packages. None if that is too much to read."""
    pickler = _Pickler(packages)
    try:
        pickler.dump(inputs)
        pickler.has_read_inputs = True
        pickler.dump([each for name, each in list(sys.modules.items()) if pickler.is_own(name)])
    except Exception:
        return None
    return pickler.sink.digest.digest()


class _Sink:
    def __init__(self) -> None:
        self.digest, self._ends_at = hashlib.sha1(), Real.wall() + _MOST_SECONDS

    def write(self, content: Any) -> None:
        if Real.wall() > self._ends_at:
            raise TimeoutError
        self.digest.update(content)


class _Pickler(pickle.Pickler):
    """Nothing is ever loaded from it."""

    def __init__(self, packages: list[str]) -> None:
        self.sink, self._packages = _Sink(), packages
        self.has_read_inputs = False
        super().__init__(self.sink, 4)

    def is_own(self, module: object) -> bool:
        return str(module).partition(".")[0] in self._packages

    def reducer_override(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is types.GeneratorType and not self.has_read_inputs:
            raise TypeError("How far it has come cannot be read.")
        if value is slice:
            return NotImplemented
        if issubclass(kind, (type, types.ModuleType, types.FunctionType)):
            return slice, (id(value),), self._state_of_code(value)
        if kind in _DESCRIPTORS or kind.__module__.partition(".")[0] in _MACHINERY:
            return slice, (id(kind),)
        # An object's own way to pickle itself may leave out a cache.
        if _is_plain_python(kind):
            getattr(value, "__dict__", None)  # From now on, its referents are the same.
            return slice, (id(kind),), gc.get_referents(value)
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:
            reduced = ""
        if isinstance(reduced, str):
            return slice, (id(value),)
        return (slice, (id(kind),), reduced[1:3], *reduced[3:5])

    def _state_of_code(self, value: Any) -> object:
        is_module = isinstance(value, types.ModuleType)
        if not self.is_own(value.__name__ if is_module else value.__module__) or (
            is_module and not self.has_read_inputs
        ):
            return None
        state = [(name, each) for name, each in vars(value).items() if not name.startswith("__")]
        if isinstance(value, types.FunctionType):
            return state, value.__defaults__, gc.get_referents(*value.__closure__ or ())
        return state


@functools.lru_cache(maxsize=None)
def _is_plain_python(kind: type) -> bool:
    """Whether it has no base that is written in C."""
    bases = kind.__mro__[:-1]
    files = (getattr(sys.modules.get(each.__module__), "__file__", None) for each in bases)
    is_python = all(str(file).endswith(".py") for file in files)
    return is_python and all(_is_from_class_statement(each) for each in bases)


def _is_from_class_statement(kind: type) -> bool:
    has_own_new = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    return "__module__" in vars(kind) and not has_own_new
