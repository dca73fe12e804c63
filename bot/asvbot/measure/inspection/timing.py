"""What an inspected case's processes go on to do: find how it can be timed, and time it briefly."""

from collections.abc import Mapping, Sequence

from asvbot.measure.process.pair import ProcessPair
from asvbot.measure.process.worker import requests
from asvbot.measure.process.worker.messages import Attributes, Inspected, Setups
from asvbot.measure.sampling.cores import allowed_cores
from asvbot.measure.sampling.pacing import AT_ONCE, LONG_CALL, can_run_at_once
from asvbot.measure.sampling.slots import Effort
from asvbot.measure.sampling.visit import Order, for_both_sides, time_pair
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Pair, SideName

_SHORT = Effort(precision=0.008, seconds=0.02)
# A shorter call is timed badly alone, and a longer `setup` costs more than a fork.
_SHORT_CALL, _LONG_SETUP = 2e-4, 0.05


def choose_setups(
    processes: ProcessPair,
    inspected: Mapping[SideName, Inspected],
    packages: Sequence[str],
    is_reached: bool,
) -> Setups:
    usages = [each.usage for each in inspected.values()]
    setup, call = inspected["head"].setup_seconds, max(each.slot.wall for each in usages)
    has_helpers = any(each.has_children or each.passing_threads > _SHORT_CALL for each in usages)
    if setup is None or has_helpers or any(each.attributes.number for each in inspected.values()):
        return "each"
    # With a quick `setup`, to try would take longer than a short pair does.
    is_worthwhile = call < _SHORT_CALL and (is_reached or setup > _LONG_SETUP)
    wanted: list[Setups] = ["once"] if is_worthwhile else []
    if setup > max(_LONG_SETUP, call):
        wanted.append("fork")
    if not wanted:
        return "each"
    request = requests.TrySetups(wanted, list(packages))
    found = processes.ask_both(lambda _: request, 3 * processes.timeout)
    processes.require_both()
    return next((way for way in wanted if all(way in each for each in found.values())), "each")


def short_pair(
    candidate: Candidate, processes: ProcessPair, inspected: Mapping[SideName, Inspected]
) -> Pair | None:
    """None where only a process's first calls count."""
    asked = for_both_sides({side: each.attributes for side, each in inspected.items()})
    if asked.wants_first_call:
        return None
    attributes = Attributes(number=asked.number)
    processes.ask_both(lambda _: requests.UseSetups(candidate.setups), 2 * processes.timeout)
    processes.require_both()
    cores = allowed_cores()
    if not attributes.number and all(can_run_at_once(each.usage) for each in inspected.values()):
        pair = time_pair(Order(candidate, _SHORT, AT_ONCE), processes, attributes, cores, 0).pair
        # The trace, or a first call's own work, may have made it seem long.
        if pair and min(pair.base) > LONG_CALL / 2:
            return pair
    return time_pair(Order(candidate, _SHORT), processes, attributes, cores, 0).pair
