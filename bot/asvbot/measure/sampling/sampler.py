"""One round: visits from new parents, and from a new draw of all that differs between the sides."""

import queue
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from asvbot.measure.process.deadline import Deadline, in_threads
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.sampling.apart import visit_apart
from asvbot.measure.sampling.cores import allowed_cores
from asvbot.measure.sampling.visit import Order, Visit, targets_of, visit

# Imports that take longer than this serve more than one pair of a case.
_COSTLY_SECONDS = 1.0

# After a visit, and given whether new parents are costly: the next order for these same ones.
Again = Callable[[Order, bool], Order | None]


@dataclass(frozen=True)
class ProcessSampler:
    launchers: Launchers
    redraw: Callable[[], None]
    # The cores of each lane.
    lanes: Sequence[tuple[int, ...]]

    def visit_all(
        self, orders: Sequence[Order], number: int, deadline: Deadline, again: Again
    ) -> Generator[Visit, None, None]:
        self.redraw()
        launchers = self.launchers.at_other_paths(number % 2 == 1, any(o.confirms for o in orders))
        apart = [order for order in orders if order.candidate.targets["head"].sides_meet]
        paired = [order for order in orders if not order.candidate.targets["head"].sides_meet]
        groups = launchers.prepared(paired, targets_of, deadline)
        with closing(groups):
            for launcher, group in groups:
                if launcher.sides_meet:
                    apart += group
                    continue
                while group:
                    yield from self._visit_group(group, launcher, number)
                    launcher.end_shared()
                    costs = (launcher.seconds_to_prepare(targets_of(each)) for each in group)
                    later = map(again, group, (cost > _COSTLY_SECONDS for cost in costs))
                    group = list(filter(None, later))
        yield from visit_apart(apart, launchers, number, deadline)

    def _visit_group(
        self, orders: Sequence[Order], launcher: Launcher, number: int
    ) -> Generator[Visit, None, None]:
        has_lanes = len(self.lanes) > 1
        # A module's cases in a row, so that few shared processes wait at a time.
        orders = sorted(orders, key=lambda o: o.candidate.entry.location[0] * o.shares_process)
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
