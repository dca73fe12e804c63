"""asvbot beside `asv continuous`. Run it from the benchmarks folder."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from asvbot.measure.build.machine import this_machine
from asvbot.report.store import read_report
from verdicts import resampling, scaling, summary, tools
from verdicts.neighbour import neighbours
from verdicts.subject import Subject

# Extra work in percent, dealt out over the cases.
_SCENARIOS = {"same": (0,), "changed": (0, 3, 5), "ladder": (0, 1, 2, 4, 7, 10)}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m verdicts", description=__doc__)
    add = parser.add_argument
    add("output", type=Path, help="a new folder for the reports, the runs and the plot")
    add(
        "--same",
        type=int,
        default=15,
        help="runs with no change, both quiet and with the neighbour",
    )
    add("--changed", type=int, default=3, help="runs with +3%% and +5%%, likewise")
    add("--ladder", type=int, default=1, help="runs with other sizes, for the plot; quiet only")
    add("--asv", type=int, default=1, help="runs of asv continuous for `same` and for `changed`")
    add("--resamples", type=int, default=3000)
    add("--scale", type=int, default=1000, help="compare this many cases with ten times as many")
    add("--gpu", action="store_true", help="CuPy kernels, in this Python; asv cannot take part")
    return parser.parse_args()


def _runs(subject: Subject, options: argparse.Namespace) -> Iterator[tools.Run]:
    with_asv = 0 if options.gpu else options.asv
    if with_asv:
        tools.prepare_asv(subject)
    for scenario, sizes in _SCENARIOS.items():
        built = ""
        for number in range(getattr(options, scenario)):
            head = subject.head(sizes, shift=number)
            if head.branch != built:
                tools.prepare_asvbot(subject, head)
                built = head.branch
            # Turn about, so that a slow spell of the machine falls on every column.
            for neighbour in (False,) if scenario == "ladder" else (False, True):
                file = options.output.resolve() / f"{scenario}-{number}-{int(neighbour)}.json"
                with neighbours() if neighbour else nullcontext():
                    yield tools.run_asvbot(subject, head, scenario, neighbour, file)
                    if number < with_asv and scenario != "ladder":
                        yield tools.run_asv(subject, head, scenario, neighbour)


def main() -> None:
    options = _arguments()
    options.output.mkdir(parents=True)
    machine = this_machine()
    print(f"{machine.cpu}, {machine.cores} cores, {machine.os}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, (options.output / "runs.jsonl").open("w") as log:
        create = Subject.for_gpu if options.gpu else Subject.for_cpu
        runs = []
        for run in _runs(create(Path(scratch, "subject")), options):
            runs.append(run)
            print(run.model_dump_json(), file=log, flush=True)
        if runs:
            print("", summary.table(runs), "", *summary.time_ratios(runs), sep="\n", flush=True)
            summary.plot(runs, options.output / "detection.png")
        for neighbour in (False, True):
            same = [r.report for r in runs if r.scenario == "same" and r.neighbour is neighbour]
            if (reports := [read_report(file) for file in same if file]) and options.resamples:
                count = resampling.false_alarms(reports, options.resamples)
                where = "neighbour" if neighbour else "quiet"
                print(f"resampled, {where}: an alarm in {count} of {options.resamples}", flush=True)
        for cases in (options.scale, 10 * options.scale) if options.scale else ():
            seconds, megabytes = scaling.measure(Path(scratch, str(cases)), cases)
            print(f"{cases} cases: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
