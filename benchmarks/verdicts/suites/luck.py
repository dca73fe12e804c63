"""Costs that something drawn once for each install moves by up to 4% either way."""

import hashlib
import os
import random

from work import native, same

_DATA = memoryview(bytes(500_000))


def _work(draw: object) -> None:
    hashlib.sha256(_DATA[: round(400_000 * random.Random(str(draw)).uniform(0.96, 1.04))])


def time_same_file() -> None:
    _work(os.stat(same.__file__).st_ino)


def time_built_file() -> None:
    _work(os.stat(native.__file__).st_ino)


class Cached:
    def setup_cache(self) -> float:
        return random.random()

    def time_cache(self, draw: float) -> None:
        _work(draw)
