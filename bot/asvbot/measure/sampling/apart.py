"""Visits for cases whose sides would meet in a file or a server: first one side, then the other.

That is how asv runs them. Drift does not cancel, so only larger changes get a verdict.
"""

import random
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.sampling.visit import Order, Visit, targets_of, visit
from asvbot.model import SIDES, SideName


def visit_apart(
    orders: Sequence[Order], launchers: Launchers, number: int, deadline: Deadline
) -> Generator[Visit, None, None]:
    def half(side: SideName, order: Order, launcher: Launcher) -> Visit:
        own = replace(order, candidate=order.candidate.of(side), pacing=None, shares_process=False)
        # With no cores to pin it to: one side alone cannot show that they overlap alike.
        return visit(own, launcher, (), number)

    halves = {
        side: dict(launchers.on_one_side(side, orders, targets_of, partial(half, side), deadline))
        for side in random.sample(SIDES, len(SIDES))
    }
    for order in orders:
        base, head = halves["base"].get(order), halves["head"][order]
        yield _joined(order, base, head) if base else replace(head, order=order)


def _joined(order: Order, base: Visit, head: Visit) -> Visit:
    pair = None
    if base.pair and head.pair:
        count = min(len(base.pair.base), len(head.pair.head))
        samples = {"base": base.pair.base[:count], "head": head.pair.head[:count]}
        pair = head.pair.model_copy(update={**samples, "cpu_bound": False})
    faults, leftovers = {**base.faults, **head.faults}, {**base.leftovers, **head.leftovers}
    return Visit(order, pair, None, faults, leftovers, base.seconds + head.seconds)
