"""Samples the stacks of one case on both sides, in several pairs of fresh processes."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from asvbot.errors import AsvbotError
from asvbot.explain.attribution import Function, Pairs, Sampled, Stack
from asvbot.explain.functions import Functions
from asvbot.host.sandbox import py_spy
from asvbot.measure.inspection.calls import with_logs
from asvbot.measure.process.launcher import Launcher
from asvbot.measure.process.pair import PairFailed, ProcessPair
from asvbot.measure.process.worker.messages import Attributes, Call, Shares, Slot, Stacks
from asvbot.measure.process.worker.requests import (
    EndProfile,
    Pin,
    Probe,
    Profile,
    StartProfile,
    TimeKernels,
    TimeSlot,
    WarmUp,
)
from asvbot.measure.runner import Runner
from asvbot.measure.sampling.cores import allowed_cores, this_thread_on
from asvbot.measure.sampling.pacing import Pacing
from asvbot.measure.sampling.slots import Effort, sample_pair
from asvbot.measure.suite.matching import Candidate
from asvbot.model import SIDES, Case, FindingKind, SideName
from asvbot.stats.pairs import discounts_waits, read_pairs

_FEWEST_PAIRS, _PAIRS, _MOST_SECONDS = 5, 8, 7
# For py-spy in each process: a loss of a tenth needs the most, and one twice as large a quarter.
_LONGEST, _SHORTEST = 0.3, 0.1
_TURN = 0.005
# Of the time, for other threads or native code to count.
_LEAST_SHARE = 0.03


@dataclass(frozen=True)
class Profiles:
    fine: Pairs
    # Empty without py-spy.
    spied: Pairs
    kernels: Pairs
    # By name, why a sampler could not be used.
    refusals: Mapping[str, str]


def profile(case: Case, candidate: Candidate, runner: Runner, functions: Functions) -> Profiles:
    """Raises what a worker does."""
    if candidate.targets["head"].sides_meet:
        raise AsvbotError("Its two sides cannot run together.")
    seconds = max(_SHORTEST, _LONGEST * min(1, 0.1 / ((case.ratio or math.inf) - 1)) ** 2)
    most = _PAIRS if seconds > _SHORTEST else _FEWEST_PAIRS
    fine: list[dict[SideName, Sampled]] = []
    spied: list[dict[SideName, Sampled]] = []
    refusals: dict[str, str] = {}
    started, start = time.monotonic(), None
    while len(fine) < (most if time.monotonic() - started < _MOST_SECONDS else _FEWEST_PAIRS):
        runner.redraw()
        with runner.launchers.open(candidate.targets["head"].site, runner.deadline) as launcher:
            launcher.prepare([candidate.targets])
            with _warm(launcher, candidate) as processes:
                if start is None:
                    start, may_share = _probe(processes, case)
                    cores = runner.lanes if may_share else []
                _time_in_turns(processes, start, seconds, case.pairs[-1].pinned)
                with _pinned(processes, case.pairs[-1].pinned):
                    ratio, of_helpers = _undisturbed(processes, case, start.threaded)
                ends = {side: EndProfile(seconds, py_spy(), of_helpers[side]) for side in SIDES}
                stacks = _spy(processes, ends, cores)
        totals = {"base": 1.0, "head": ratio}
        fine.append({s: _divided(totals[s], stacks[s].fine, math.inf, s, functions) for s in SIDES})
        if all(each.spied for each in stacks.values()):
            spied.append(
                {
                    s: _divided(totals[s], e.spied, e.samples, s, functions)
                    for s, e in stacks.items()
                }
            )
        refusals |= {**stacks["base"].refusals, **stacks["head"].refusals}
        if len(fine) == 1 and not any(_has_native_code(stacks[s], s, functions) for s in SIDES):
            start = replace(start, perf=False)
    return Profiles(fine, spied, _kernel_times(case, candidate, runner), refusals)


def _probe(processes: ProcessPair, case: Case) -> tuple[StartProfile, bool]:
    """How to profile it, and whether its sides may run at once."""
    calls = case.pairs[-1].calls
    usages = processes.ask_in_turn(lambda _: Probe(calls, "free")).values()
    threaded = any(
        usage.lasting_threads + usage.passing_threads > _LEAST_SHARE * usage.slot.wall
        for usage in usages
        if not usage.has_children
    )
    just_computes = case.pairs[-1].pinned and discounts_waits(case.pairs)
    may_share = just_computes and not any(usage.has_written for usage in usages)
    by_cpu = threaded or just_computes
    return StartProfile(calls, threaded, by_cpu, perf=by_cpu), may_share


def _has_native_code(stacks: Stacks, side: SideName, functions: Functions) -> bool:
    def is_native(calls: Sequence[Call]) -> bool:
        return bool(functions.stack(side, (each for each in calls if not each[1].endswith(".py"))))

    return sum(share for calls, share in stacks.fine if is_native(calls)) > _LEAST_SHARE


def _time_in_turns(
    processes: ProcessPair, start: StartProfile, seconds: float, pinned: bool
) -> None:
    """Short ones, since a busy neighbour slows some functions more than others."""
    # On one core, the main thread could not look at the others while they work.
    request = Profile(_TURN, "apart" if pinned and start.threaded else "free")
    with _pinned(processes, pinned and not start.threaded):
        processes.ask_both(lambda _: start)
        ends_at = time.monotonic() + seconds
        while time.monotonic() < ends_at:
            processes.ask_in_turn(lambda _: request)
            processes.require_both()


def _spy(
    processes: ProcessPair, ends: Mapping[SideName, EndProfile], cores: Sequence[Sequence[int]]
) -> Mapping[SideName, Stacks]:
    """Both sides at once, if there are the `cores` of two lanes."""
    if len(cores) < len(SIDES):
        return processes.ask_in_turn(ends.__getitem__, processes.timeout + 60)
    own = dict(zip(SIDES, random.sample(cores, len(SIDES)), strict=True))
    processes.ask_both(lambda side: Pin(own[side][0]))
    return processes.ask_both(ends.__getitem__, processes.timeout + 60)


def _divided(
    total: float, shares: Shares, samples: float, side: SideName, functions: Functions
) -> Sampled:
    times: dict[Stack, float] = defaultdict(float)
    for calls, share in shares:
        times[functions.stack(side, calls)] += share * total
    times[()] += max(0.0, total - sum(times.values()))
    return Sampled(times, samples)


@contextmanager
def _pinned(processes: ProcessPair, is_wanted: bool) -> Iterator[None]:
    if not is_wanted:
        yield
        return
    core = random.choice(allowed_cores())
    processes.ask_in_turn(lambda _: Pin(core))
    with this_thread_on([core]):
        yield


@contextmanager
def _warm(launcher: Launcher, candidate: Candidate) -> Iterator[ProcessPair]:
    with launcher.start(candidate.targets, random.Random()) as processes, suppress(PairFailed):
        # A sampler cannot see into a fork.
        processes.ask_in_turn(lambda _: WarmUp("once" if candidate.setups == "once" else "each"))
        yield processes
    for fault in processes.faults.values():
        raise fault


def _undisturbed(
    processes: ProcessPair, case: Case, threaded: bool
) -> tuple[float, Mapping[SideName, float]]:
    """Head over base in the time that the samples divide, and the other threads' share of it."""
    shares: dict[SideName, list[float]] = {side: [] for side in SIDES}

    def turn(sides: Sequence[SideName], calls: int, _lead_in: int) -> Mapping[SideName, Slot]:
        slots = processes.ask_in_turn(lambda _: TimeSlot(calls), order=sides)
        processes.require_both()
        for side, slot in slots.items():
            shares[side].append(min(1.0, max(0.0, slot.helpers / slot.cpu)) if threaded else 0.0)
        return {
            side: replace(s, seconds=s.cpu, waited=0) if threaded else replace(s, seconds=s.wall)
            for side, s in slots.items()
        }

    pacing = Pacing(case.pairs[-1].calls, case.pairs[-1].pinned)
    is_rare = case.has(FindingKind.RARE_SLOW_CALLS)
    effort = Effort(min(0.05, math.log(case.ratio or 2) / 10), 0.1, is_rare)
    (reading,) = read_pairs([sample_pair(turn, pacing, Attributes(), effort, 0, random.Random())])
    centre = statistics.fmean if is_rare else statistics.median
    ratio = math.exp(reading.total if is_rare else reading.typical)
    return ratio, {side: centre(shares[side]) for side in SIDES}


def _kernel_times(case: Case, candidate: Candidate, runner: Runner) -> Pairs:
    """In other processes, since writing the log would show in the stacks."""
    names = (name for kernels in case.kernels.values() for name in kernels)
    if not (case.base and any(name.startswith("oneDNN") for name in names)):
        return ()
    pairs = []
    request = TimeKernels(max(1, min(20, round(0.005 / case.base))))
    with with_logs(runner.launchers).open(
        candidate.targets["head"].site, runner.deadline
    ) as launcher:
        launcher.prepare([candidate.targets])
        for _ in range(_PAIRS if case.base < 0.05 else _FEWEST_PAIRS):
            with _warm(launcher, candidate) as processes:
                turns = [processes.ask_in_turn(lambda _: request) for _ in range(5)]
            pairs.append({side: _typical([t[side] for t in turns], case.base) for side in SIDES})
    return pairs


def _typical(turns: Sequence[Mapping[str, float]], base: float) -> Sampled:
    middle = sorted(turns, key=lambda kernels: sum(kernels.values()))[len(turns) // 2]
    return Sampled(
        {(Function(name),): seconds / base for name, seconds in middle.items()}, math.inf
    )
