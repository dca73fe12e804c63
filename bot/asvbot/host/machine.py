"""Describes this machine."""

from contextlib import suppress

from asvbot.host.cards import visible_cards
from asvbot.model import Machine


def this_machine() -> Machine:
    from asv.machine import Machine as AsvMachine
    from asv.machine import MachineCollection
    from asv.util import UserError

    facts = AsvMachine.get_defaults()
    with suppress(UserError):
        # Results only line up with a user's own asv results under the name they gave asv.
        facts |= MachineCollection.load(facts["machine"])
    return Machine(
        name=facts["machine"],
        os=facts["os"],
        arch=facts["arch"],
        cpu=facts["cpu"],
        cores=str(facts["num_cpu"]),
        ram=str(facts["ram"]),
        cards=visible_cards(),
    )
