"""asvbot beside `asv continuous`, or beside pytest-benchmark. Run it from the benchmarks folder."""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from asvbot.host.machine import this_machine
from asvbot.report.store import read_report
from verdicts import resampling, scaling, summary, tools
from verdicts.as_tests import as_tests
from verdicts.neighbour import neighbours
from verdicts.subject import Subject
from verdicts.tools import Run


@dataclass(frozen=True)
class Scenario:
    create: Callable[[Path], Subject]
    # Extra work in percent, dealt out over the cases.
    sizes: tuple[int, ...]
    installs: int
    with_neighbour: bool = False
    flags: tuple[str, ...] = ()


_SCENARIOS = {
    "luck": Scenario(Subject.lucky, (0,), 20),
    "hidden": Scenario(Subject.with_hidden_costs, (10,), 4),
    "setup": Scenario(Subject.with_slow_setup, (0, 20), 2),
    "changed": Scenario(Subject.steady, (0, 3, 5), 3, with_neighbour=True),
    "fine": Scenario(Subject.steady, (0, 2), 2, flags=("--threshold=1",)),
    "same": Scenario(Subject.steady, (0,), 20, with_neighbour=True),
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m verdicts", description=__doc__)
    add = parser.add_argument
    add("output", type=Path, help="a folder for the runs; those that it has are not made again")
    add("--only", nargs="*", choices=_SCENARIOS, default=list(_SCENARIOS), help="the scenarios")
    add("--installs", type=int, help="for each scenario, in place of its own number")
    add("--asv", type=int, default=1, help="with how many of them to run the other tool")
    add("--quiet-only", action="store_true", help="leave out the runs with a neighbour")
    add("--resamples", type=int, default=500)
    add("--scale", type=int, default=1000, help="compare this many cases with ten times as many")
    add("--pytest", action="store_true", help="the same cases as tests, in a folder of their own")
    return parser.parse_args()


def _runs(
    name: str, scenario: Scenario, options: argparse.Namespace, done: Collection[str], folder: Path
) -> Iterator[Run]:
    """Each number has new installs, and every other one is in the sandbox."""
    subject = as_tests(scenario.create(folder)) if options.pytest else scenario.create(folder)
    other, run_other = ("pytest 5%", tools.run_pytest) if options.pytest else ("asv", tools.run_asv)
    for number in range(options.installs or scenario.installs):
        head = subject.head(scenario.sizes, shift=number)
        shutil.rmtree(tools.cache_of(subject), ignore_errors=True)
        # Turn about, so that a slow spell of the machine falls on every column.
        for neighbour in (
            (False, True) if scenario.with_neighbour and not options.quiet_only else (False,)
        ):
            sandbox = number % 2 == 1
            ours = Run(scenario=name, number=number, neighbour=neighbour, sandbox=sandbox)
            if ours.name not in done:
                if not sandbox:
                    tools.prepare_asvbot(subject, head)
                file = options.output.resolve() / f"{ours.name}.json"
                with neighbours() if neighbour else nullcontext():
                    yield tools.run_asvbot(subject, head, ours, scenario.flags, file)
            theirs = ours.model_copy(update={"tool": other, "sandbox": False})
            if number < options.asv and theirs.name not in done:
                if not options.pytest:
                    tools.prepare_asv(subject)
                with neighbours() if neighbour else nullcontext():
                    yield from run_other(subject, head, theirs)


def main() -> None:
    options = _arguments()
    options.output.mkdir(parents=True, exist_ok=True)
    machine = this_machine()
    print(f"{machine.cpu}, {machine.cores} cores, {machine.os}", flush=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        (options.output / "runs.jsonl").open("a+") as log,
    ):
        log.seek(0)
        runs = [Run.model_validate_json(line) for line in log]
        done = {run.name for run in runs}
        for name in options.only:
            scenario = _SCENARIOS[name]
            for run in _runs(name, scenario, options, done, Path(scratch, name)):
                runs.append(run)
                print(run.model_dump_json(), file=log, flush=True)
        print("", summary.table(runs), "", *summary.time_ratios(runs), sep="\n")
        print(f"hidden costs, as measured: {summary.hidden_ratios(runs)}", flush=True)
        for neighbour in (False, True) if options.resamples else ():
            files = sorted(options.output.glob(f"asvbot-same-*-{int(neighbour)}.json"))
            if reports := [read_report(file) for file in files]:
                count = resampling.false_alarms(reports, options.resamples)
                where = "neighbour" if neighbour else "quiet"
                print(f"resampled, {where}: an alarm in {count} of {options.resamples}", flush=True)
        scale = 0 if options.pytest else options.scale
        for cases in (scale, 10 * scale) if scale else ():
            seconds, megabytes = scaling.measure(Path(scratch, str(cases)), cases)
            print(f"{cases} cases: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
