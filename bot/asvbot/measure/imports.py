"""Times the import of the project's packages, in new interpreters."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from asvbot.measure.opening import OpenSuite
from asvbot.measure.process.connection import Fault
from asvbot.measure.process.deadline import Deadline, OutOfTime
from asvbot.measure.process.launcher import IMPORT_TIMEOUT
from asvbot.measure.process.pair import ProcessPair
from asvbot.measure.process.worker.requests import TimeImports
from asvbot.model import SIDES, ImportTime, SideName
from asvbot.stats.imports import Growth, Imported, Module

_PAIRS_TO_CONFIRM, _MOST_PACKAGES, _MOST_SECONDS = 6, 3, 180
_LINE = re.compile(r"^import time: +(\d+) \| +\d+ \| ( *)(\S+)$", re.M)


def import_times(suite: OpenSuite) -> list[ImportTime]:
    session, launchers = suite.session, suite.runner.launchers
    deadline, limit = Deadline(_MOST_SECONDS, session.stop), session.settings.import_threshold
    main = session.project.config.project.lower().replace("-", "_")
    found: list[ImportTime] = []
    for name in suite.installs.builds:
        origins = launchers.origins[name]
        packages = origins.modules & {*origins.packages}
        # A suite may import it only in other processes.
        packages = packages or {main}
        used = sorted(origins.submodules["base"] & origins.submodules["head"])
        with suppress(OutOfTime, Fault), launchers.open(name, deadline) as launcher:
            pair = ProcessPair(IMPORT_TIMEOUT, {s: launcher.bare_process(s) for s in SIDES})
            try:
                for package in sorted(packages, key=lambda n: (n.lower() != main, n))[
                    :_MOST_PACKAGES
                ]:
                    own = [each for each in used if each.startswith(f"{package}.")]
                    times = _time(pair, package, own, limit)
                    found += (each.model_copy(update={"environment": name}) for each in times)
            finally:
                pair.end()
    return found


def _time(
    pair: ProcessPair, package: str, submodules: Sequence[str], limit: float | None
) -> Iterator[ImportTime]:
    """Nothing where a side cannot import it. One pair is enough where it shows no growth."""
    request = TimeImports(package, list(submodules))
    starts: dict[SideName, list[Imported]] = {side: [] for side in SIDES}
    alone: dict[SideName, list[Imported]] = {side: [] for side in SIDES}
    whole: dict[SideName, list[Imported]] = {side: [] for side in SIDES}
    for number in range(_PAIRS_TO_CONFIRM):
        order = SIDES[::-1] if number % 2 else SIDES
        logs = (
            pair.ask_in_turn(lambda _: request, order=order)
            if number
            else pair.ask_both(lambda _: request)
        )
        if [len(each) for each in logs.values()] != [3, 3]:
            return
        for side, (start, first, rest) in logs.items():
            starts[side].append(_modules(start))
            alone[side].append(_modules(first))
            whole[side].append({**alone[side][-1], **_modules(rest)})
        growths = [Growth(package, runs, starts) for runs in (alone, whole)]
        if not any(any((*each.exceeds(), *each.exceeds(limit))) for each in growths):
            break
    worse = [each for each in growths if limit and all(each.exceeds(limit))]
    grown = worse or [each for each in growths if all(each.exceeds())]
    growth = (grown or growths)[0]
    yield ImportTime(
        package=package,
        with_submodules=growth is growths[1],
        base=round(growth.seconds("base"), 6),
        head=round(growth.seconds("head"), 6),
        brought_by=growth.brought_by() if grown else (),
        is_worse=bool(worse),
    )


def _modules(log: str) -> Imported:
    """A module's line comes after those of its imports, which are indented further."""
    found: dict[str, Module] = {}
    above: list[str] = []
    for microseconds, indent, name in reversed(_LINE.findall(log)):
        above[len(indent) // 2 :] = [name]
        # `import a.b` may stand above `a`, and `a.b` again below that.
        outer = found.get(name, Module(0, ["", *above][-2]))
        found[name] = Module(outer.seconds + int(microseconds) / 1e6, outer.imported_by)
    return found
