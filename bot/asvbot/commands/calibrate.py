"""A commit against itself: what this machine can detect, and what holds it back."""

import math
import os
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import AsvbotError
from asvbot.model import Case, Report, Verdict
from asvbot.report import templating
from asvbot.stats import sequential
from asvbot.stats.pairs import read_pairs
from asvbot.stats.verdicts import typical_series

_CPU = Path("/sys/devices/system/cpu")


@dataclass(frozen=True)
class Calibration:
    cases: int
    seconds: float
    false_alarms: int
    inconclusive: int
    median_spread: float
    median_detectable: float
    worst_detectable: float
    waited: float
    threaded: int
    # A pattern for each case that is too noisy, with a threshold in percent that would suit it.
    noisy: tuple[tuple[str, int], ...]
    advice: frozenset[str]

    def text(self) -> str:
        return templating.environment().get_template("calibration.txt.j2").render(c=self)


def calibration(report: Report) -> Calibration:
    cases = [case for case in report.cases if case.interval]
    if not cases:
        raise AsvbotError("No case was measured in two pairs of processes, so nothing can be said.")
    series = [typical_series(read_pairs(case.pairs)) for case in cases]
    risk = sequential.typical_risk(len(report.cases))
    detectable = [each.smallest_confirmable(risk) for each in series]
    timed = [case for case in cases if case.unit == "seconds"]
    waited = statistics.fmean(map(_share_waited, timed)) if timed else 0.0
    threaded = sum(not any(pair.pinned for pair in case.pairs) for case in timed)
    can_pin = hasattr(os, "sched_setaffinity")
    signs = {
        "busy": waited > 0.03,
        "no-pinning": not can_pin,
        "threads": can_pin and threaded > 0,
        "governor": _read(_CPU / "cpu0/cpufreq/scaling_governor") not in ("", "performance"),
        "boost": _read(_CPU / "cpufreq/boost") == "1"
        or _read(_CPU / "intel_pstate/no_turbo") == "0",
        "virtual": " hypervisor" in _read(Path("/proc/cpuinfo")),
    }
    return Calibration(
        cases=len(cases),
        seconds=report.seconds,
        false_alarms=sum(row.verdict.is_alarm for row in report.cases)
        + sum(family.verdict.is_alarm for family in report.families),
        inconclusive=sum(case.verdict is Verdict.INCONCLUSIVE for case in report.cases),
        median_spread=statistics.median(statistics.stdev(each.changes) for each in series),
        median_detectable=statistics.median(detectable),
        worst_detectable=max(detectable),
        waited=waited,
        threaded=threaded,
        noisy=tuple(
            (f"^{re.escape(case.label)}$", math.ceil(100 * change))
            for case, change in zip(cases, detectable, strict=True)
            if case.verdict is Verdict.INCONCLUSIVE and change > case.threshold
        ),
        advice=frozenset(name for name, seen in signs.items() if seen),
    )


def _share_waited(case: Case) -> float:
    waits = sum(sum(pair.base_waits) + sum(pair.head_waits) for pair in case.pairs)
    return waits / sum(sum(pair.base) + sum(pair.head) for pair in case.pairs)


def _read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""
