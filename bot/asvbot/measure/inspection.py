"""The untimed pass: processes with the libraries' logs on, which call each case on both sides."""

import random
import uuid
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from asvbot.errors import first_problem
from asvbot.measure.account import Account
from asvbot.measure.openings import Openings
from asvbot.measure.pairing import ProcessPair
from asvbot.measure.process import Fault
from asvbot.measure.trial import Trial
from asvbot.model import Side


def inspect_all(
    trials: Sequence[Trial], openings: Openings, rng: random.Random, trace: bool
) -> None:
    """Gives each trial its accounts, or its first fault. The trials may share processes."""
    builds = openings.logging()
    pair = None
    try:
        for trial in trials:
            if pair is None or pair.lost:
                if pair:
                    pair.end()
                pair = ProcessPair.start(builds, openings.suite, openings.scratch, rng)
                pair.set_deadline(openings.deadline)
            faults = _inspect(trial, pair, openings, trace)
            if faults and not trial.candidate.base_fault:
                trial.faults.append(faults)
        for side, worker in pair.workers.items() if pair else ():
            openings.note_origins(side, worker)
    finally:
        if pair:
            pair.end()


def _inspect(trial: Trial, pair: ProcessPair, openings: Openings, trace: bool) -> dict[Side, Fault]:
    faults: dict[Side, Fault] = {}
    folders: dict[Side, Path] = {}
    requests = {}
    for side, target in trial.candidate.targets.items():
        try:
            requests[side] = openings.of(target, side).request(pair.workers[side], seed=0)
        except Fault as fault:
            faults[side] = fault
    for side, request in requests.items():
        room = openings.builds[side].room(openings.scratch)
        folders[side] = room / uuid.uuid4().hex
        pair.workers[side].timeout *= 3  # Two calls, and the suite's own account.
        extras = {"outputs_folder": str(folders[side]), "trace": trace and side == "base"}
        pair.workers[side].send("inspect", opening=request, **extras)
    for side, folder in folders.items():
        try:
            facts = pair.workers[side].receive()
            trial.accounts[side] = Account.model_validate({**facts, "folder": folder})
        except Fault as fault:
            faults[side] = fault
        except ValidationError as error:
            trial.accounts[side] = Account(error=f"asvbot_inspect: {first_problem(error)}")
    return faults
