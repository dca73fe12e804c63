"""Short names for cases, which still tell those of one report apart; and what `--case` selects."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Protocol

from asvbot.model import BACKEND_PARAM

_LONGEST_VALUE = 40
_TIMES = "\N{MULTIPLICATION SIGN}"
# A repr, with the part that a person would say.
_REPRS = re.compile(
    r"""'([^']+)'|"([^"]+)"|(?:np\.)?dtype\('(.+)'\)|np\.\w+\((.+)\)"""
    r"|<(?:class|ufunc|module) '(?:[\w.<>]+\.)?(\w+)'.*>"
    r"|<(?:built-in |bound |cy)?(?:function|method) (?:\S+\.)?(<?\w+>?).*>"
    r"|<(?:\S+\.)?(\w+) object.*>|<(\w+\.\w+): .*>"
)


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def params(self) -> Mapping[str, str]: ...


class Names:
    def __init__(self, cases: Iterable[Named]) -> None:
        values: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for case in cases:
            values[case.name].update(case.params.items())
        endings = Counter(_ending(name) for name in values)
        self._benchmarks = {n: _ending(n) if endings[_ending(n)] == 1 else n for n in values}
        self._arguments: dict[tuple[str, str, str], str] = {}
        for name, items in values.items():
            short = {item: _argument(*item) for item in items}
            uses = Counter((key, text) for (key, _), text in short.items())
            for (key, value), text in short.items():
                self._arguments[name, key, value] = (
                    text if uses[key, text] == 1 else f"{key}={value}"
                )

    def of(self, case: Named) -> str:
        return self._benchmarks[case.name] + self.arguments(case)

    def of_operation(self, case: Named) -> str:
        return self._benchmarks[case.name] + self.arguments(case, without=BACKEND_PARAM)

    def of_benchmark(self, case: Named) -> str:
        return self._benchmarks[case.name]

    def of_value(self, case: Named, key: str) -> str:
        return self._arguments[case.name, key, case.params[key]].removeprefix(f"{key}=")

    def arguments(self, case: Named, without: str = "") -> str:
        items = (item for item in case.params.items() if item[0] != without)
        text = ", ".join(self._arguments[case.name, *item] for item in items)
        return text and f"({text})"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:10]


def id_of(environment: str, label: str) -> str:
    """A case's, which is the same in every run."""
    return digest(environment, label, None)


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{10}", text))


def is_named(wanted: str, name: str, params: Mapping[str, str]) -> bool:
    """Whether `wanted` is the case's name or a part of it, with all or some parameters."""
    benchmark, _, arguments = _plain(wanted).partition("(")
    if f".{benchmark.replace('/', '.')}." not in f".{_plain(name).replace('/', '.')}.":
        return False
    left = f"{arguments.removesuffix(')')}," * (arguments not in ("", ")"))
    unused, last = [*enumerate(params.items())], -1
    while left:
        # A value with no key has to keep its place.
        forms = (
            (at, text)
            for at, (key, value) in unused
            for form in (_argument(key, value), f"{key}={value}", value)
            if left.startswith(text := f"{_plain(form)},")
            if at > last or form.startswith(f"{key}=")
        )
        last, text = next(forms, (-1, ""))
        if not text:
            return False
        left, unused = left.removeprefix(text), [each for each in unused if each[0] != last]
    return True


def as_typed(text: str) -> str:
    return "".join(filter(str.isprintable, text)).replace(_TIMES, "x")


def _plain(text: str) -> str:
    return as_typed(text).replace(" ", "")


def _ending(name: str) -> str:
    """The function, with its class or else its module."""
    return ".".join(name.rpartition("/")[2].split(".")[-2:])


def _argument(key: str, value: str) -> str:
    if found := _REPRS.fullmatch(value[:1000]):
        value = next(filter(None, found.groups()))
    elif re.search("shape|size|dims", key) and re.fullmatch(r"\(\d+(, \d+)+\)", value):
        value = value[1:-1].replace(", ", _TIMES)
    if len(value) > _LONGEST_VALUE:
        value = value[: _LONGEST_VALUE - 1] + "…"
    # That is asv's name for a parameter that the suite gave none.
    return value if re.fullmatch(r"param\d+", key) else f"{key}={value}"
