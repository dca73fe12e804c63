"""What asv's `--attribute` and `--cpu-affinity` take."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from asvbot.errors import UsageError

# These go to the benchmark itself.
TIMING = ("number", "repeat", "sample_time", "warmup_time")
# The evidence decides how many processes there are, and both sides run one version.
UNUSED = ("rounds", "processes", "version")
_MOST = 10**9


def _bounded(kind: Callable[[str], float], least: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not least <= (value := kind(text)) <= _MOST:
            raise ValueError
        return value

    return parse


_count, _seconds = _bounded(int, 0), _bounded(float, 1e-9)


def _repeat(text: str) -> object:
    if "," not in text:
        return _count(text)
    fewest, most, seconds = text.strip(" ()").split(",")
    return _count(fewest), _bounded(int, max(1, int(fewest)))(most), _seconds(seconds)


def _cores(text: str) -> frozenset[int]:
    cores: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,4})(?:-([0-9]{1,4}))?\s*", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise ValueError
        cores.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return frozenset(cores)


_KINDS: dict[str, tuple[Callable[[str], object], str]] = {
    "timeout": (_seconds, "seconds above 0"),
    "warmup_time": (_bounded(float, -1), "seconds"),
    "sample_time": (_seconds, "seconds above 0"),
    "number": (_count, "a count"),
    "repeat": (_repeat, "a count, or (FEWEST, MOST, SECONDS)"),
    "cpu_affinity": (_cores, "cores, such as 0 or 0,2 or 0-3"),
    **dict.fromkeys(UNUSED, (str, "")),
}


def parse_attributes(assignments: Iterable[str]) -> dict[str, Any]:
    attributes = {}
    for assignment in assignments:
        name, is_whole, text = map(str.strip, assignment.partition("="))
        if not is_whole or name not in _KINDS:
            known = ", ".join(_KINDS)
            raise UsageError(f"--attribute takes NAME=VALUE for {known}; not {assignment!r}.")
        parse, wanted = _KINDS[name]
        try:
            attributes[name] = parse(text)
        except ValueError as error:
            raise UsageError(f"{name} takes {wanted}; not {text!r}.") from error
    return attributes
