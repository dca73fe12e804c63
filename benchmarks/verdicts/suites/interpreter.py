import json
import re

from work import UNITS

from ._units import named, repeating

_NUMBERS = list(range(UNITS["scan"] * 2))
_RECORD = {"id": 7, "tags": ["a", "b", "c"], "size": 1.5}
_WORDS = re.compile(r"\w+")


def _fibonacci(n: int) -> int:
    return n if n < 2 else _fibonacci(n - 1) + _fibonacci(n - 2)


time_scan = named("scan", lambda: sum(_NUMBERS))
time_lookup = repeating("lookup", lambda: _RECORD["size"])
time_regex = repeating("regex", lambda: _WORDS.findall("one two three four"))
time_json = repeating("json", lambda: json.dumps(_RECORD))
time_calls = repeating("calls", lambda: _fibonacci(13))
