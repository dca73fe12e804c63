"""The four questions that each project is asked."""

import json
import math
import re
from collections import Counter
from pathlib import Path

from asvbot.config.asv_config import load_asv_config
from asvbot.judge.decision import State, decide_run
from asvbot.model import Frozen, Report, Verdict
from projects.clone import Clone

_DECIDED = (Verdict.SLOWER, Verdict.FASTER, Verdict.UNCHANGED, Verdict.UNAFFECTED)


class Answers(Frozen):
    environment: str = ""
    runs: str
    cases: str = ""
    against_itself: str = ""
    reported: str = ""


def examine(clone: Clone) -> Answers:
    entry, bench = clone.entry, f"--bench={clone.entry.bench}"
    base, head = (clone.wheel(side) if entry.wheels else None for side in ("base", "head"))
    outcome, report = clone.compare(entry.base, entry.head, bench, *_wheel_flags(base, head))
    if not report or not any(case.verdict in _DECIDED for case in report.cases):
        commits = (clone.git.commit(ref) for ref in (entry.base, entry.head))
        in_asv = clone.asv("continuous", "--quick", bench, *commits)
        asv_too = "asv runs" if "SIGNIFICANTLY" in in_asv.output else "nor does asv"
        return Answers(runs=f"**no**, status {outcome.status}; {asv_too}")
    flags = [bench, "--every-case", *_wheel_flags(head, head)]
    _, itself = clone.compare(entry.head, entry.head, *flags)
    return Answers(
        environment=", ".join(re.sub(r"(-py[\d.]+).*", r"\1", e.name) for e in report.environments),
        runs=f"yes, in {outcome.seconds:.0f} s",
        cases=_cases(clone, head),
        against_itself=_tally(itself) if itself else "**no result**",
        reported=_found(report, entry.reported),
    )


def _wheel_flags(base: Path | None, head: Path | None) -> list[str]:
    return [f"--base-wheel={base}", f"--head-wheel={head}"] if base else []


def _tally(report: Report) -> str:
    counts = Counter(case.verdict for case in report.cases)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    is_alarm = decide_run(report).state is State.FAIL or counts[Verdict.FASTER]
    return f"**{tally}**" if is_alarm else tally


def _found(report: Report, reported: dict[str, Verdict]) -> str:
    said = [
        f"{case.ratio or 1:.2f}x" if case.verdict == verdict else f"**{case.verdict}**"
        for pattern, verdict in reported.items()
        for case in report.cases
        if re.search(pattern, case.label)
    ]
    return ", ".join(said) or ("**no such case**" if reported else "")


def _cases(clone: Clone, wheel: Path | None) -> str:
    """asv lists the whole suite in one of the environments that asvbot has built for head."""
    flags = [*clone.suite_flags, *([f"--wheel={wheel}"] if wheel else [])]
    labels = clone.run("asvbot", "list", *flags).output.splitlines()
    ours = Counter(label.partition("(")[0] for label in labels)
    stamps = (clone.folder / "cache-asvbot/environments").glob("*/built-from")
    slot = next(each.parent for each in stamps if clone.git.commit("HEAD") in each.read_text())
    python = json.loads((slot / "result.json").read_bytes())["builds"][0]["executable"]
    listing = clone.config.parent / load_asv_config(clone.config).results_dir / "benchmarks.json"
    listing.unlink(missing_ok=True)
    clone.asv("run", "--bench=just-discover", f"--environment=existing:{python}")
    if not listing.exists():
        return f"{len(labels):,}; asv stops"
    theirs = Counter(
        {
            name: math.prod(map(len, benchmark["params"]))
            for name, benchmark in json.loads(listing.read_bytes()).items()
            if name != "version"
        }
    )
    if ours == +theirs:
        return f"the same {len(labels):,}"
    (clone.folder / "differences").write_text(f"{ours - theirs}\n{theirs - ours}\n")
    return f"**{len(labels):,}; asv {theirs.total():,}**"
