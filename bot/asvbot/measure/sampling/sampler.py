"""One round: every order gets a visit, from a new draw of all that differs between the sides."""

import queue
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from asvbot.measure.process.deadline import Deadline, in_threads
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.sampling.apart import visit_apart
from asvbot.measure.sampling.cores import allowed_cores
from asvbot.measure.sampling.visit import Order, Visit, visit


@dataclass(frozen=True)
class ProcessSampler:
    launchers: Launchers
    redraw: Callable[[], None]
    # The cores of each lane.
    lanes: Sequence[tuple[int, ...]]

    def visit_all(
        self, orders: Sequence[Order], number: int, deadline: Deadline
    ) -> Generator[Visit, None, None]:
        self.redraw()
        apart = [order for order in orders if order.candidate.targets["head"].sides_meet]
        paired = [order for order in orders if not order.candidate.targets["head"].sides_meet]
        groups = self.launchers.prepared(paired, lambda order: order.candidate.targets, deadline)
        with closing(groups):
            for launcher, group in groups:
                if launcher.sides_meet:
                    apart += group
                else:
                    yield from self._visit_group(group, launcher, number)
        yield from visit_apart(apart, self.launchers, number, deadline)

    def _visit_group(
        self, orders: Sequence[Order], launcher: Launcher, number: int
    ) -> Generator[Visit, None, None]:
        has_lanes = len(self.lanes) > 1
        yield from self._in_lanes(
            [o for o in orders if o.shares_machine and has_lanes], launcher, number
        )
        for order in orders:
            if not (order.shares_machine and has_lanes):
                yield visit(order, launcher, allowed_cores(), number)

    def _in_lanes(
        self, orders: Sequence[Order], launcher: Launcher, number: int
    ) -> Generator[Visit, None, None]:
        free: queue.SimpleQueue[tuple[int, ...]] = queue.SimpleQueue()
        for cores in self.lanes:
            free.put(cores)

        def in_a_lane(order: Order) -> Visit:
            cores = free.get()
            try:
                done = visit(order, launcher, cores, number)
            finally:
                free.put(cores)
            return replace(done, seconds=done.seconds / len(self.lanes))

        return in_threads(in_a_lane, orders, len(self.lanes), launcher.deadline)
