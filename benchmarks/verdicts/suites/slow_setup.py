"""asv runs a `setup` before every call, and this one takes a second."""

import hashlib
import time

from ._units import repeating

_DATA = bytes(200_000)


def setup() -> None:
    time.sleep(1)


time_first = repeating("first", lambda: hashlib.sha256(_DATA))
time_second = repeating("second", lambda: hashlib.sha256(_DATA))
