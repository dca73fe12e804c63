from collections.abc import Callable
from typing import Any

# The measured project: one dict, from a case's name to its units of work.
from work import UNITS


def repeating(name: str, step: Callable[[], Any]) -> Callable[[], None]:
    """A benchmark whose unit of work is one call of `step`."""
    units = range(UNITS[name])

    def benchmark() -> None:
        for _ in units:
            step()

    return named(name, benchmark)


def named(name: str, benchmark: Callable[[], Any]) -> Callable[[], Any]:
    benchmark.__name__ = f"time_{name}"
    return benchmark
