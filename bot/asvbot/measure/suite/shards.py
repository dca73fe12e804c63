"""Splits a suite between machines, which need not talk to each other."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from asvbot.model import Case, Operation, Shard


def share_of(shard: Shard, cases: Iterable[Case]) -> tuple[Shard, set[Operation]]:
    """The shard, marked with what it was cut from, and the operations that fall to it.

    An operation's backends are checked against each other, and a module's cases are judged as a
    family, so shards are runs of neighbours.
    """
    sizes = Counter(case.operation for case in cases)
    ordered, total = sorted(sizes.items()), sizes.total()
    own, before = set(), 0
    for operation, size in ordered:
        if before * shard.count // total == shard.number - 1:
            own.add(operation)
        before += size
    listing = hashlib.sha256(ascii(ordered).encode()).hexdigest()[:16]
    return shard.model_copy(update={"listing": listing}), own
