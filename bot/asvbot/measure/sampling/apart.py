"""Visits for cases whose sides would meet in a file or a server: first one side, then the other.

That is how asv runs them. Drift does not cancel, so only larger changes get a verdict.
"""

import random
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.sampling.visit import Order, Visit, visit
from asvbot.model import SIDES, SideName


def visit_apart(
    orders: Sequence[Order], launchers: Launchers, number: int, deadline: Deadline
) -> Generator[Visit, None, None]:
    sides = random.sample(SIDES, len(SIDES))
    halves = {side: _halves(orders, side, launchers, number, deadline) for side in sides}
    for order in orders:
        base, head = halves["base"].get(order), halves["head"][order]
        yield _joined(order, base, head) if base else replace(head, order=order)


def _halves(
    orders: Sequence[Order], side: SideName, launchers: Launchers, number: int, deadline: Deadline
) -> dict[Order, Visit]:
    halves = {}
    for order in (order for order in orders if side in order.candidate.targets):
        halves[replace(order, candidate=order.candidate.of(side), plan=None)] = order
    groups = launchers.of(side).prepared(list(halves), lambda o: o.candidate.targets, deadline)
    with closing(groups):
        # With no cores to pin it to: one side alone cannot show that they overlap alike.
        return {
            halves[o]: visit(o, launcher, (), number) for launcher, group in groups for o in group
        }


def _joined(order: Order, base: Visit, head: Visit) -> Visit:
    pair = None
    if base.pair and head.pair:
        count = min(len(base.pair.base), len(head.pair.head))
        samples = {"base": base.pair.base[:count], "head": head.pair.head[:count]}
        pair = head.pair.model_copy(update={**samples, "cpu_bound": False})
    faults, leftovers = {**base.faults, **head.faults}, {**base.leftovers, **head.leftovers}
    return Visit(order, pair, None, faults, leftovers, base.seconds + head.seconds)
