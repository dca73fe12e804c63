"""Run it from the benchmarks folder. It resumes: delete a part's text file to take it again."""

import argparse
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path

from asvbot.model import Verdict
from asvbot.report.store import read_report
from causes.library import Library
from projects.clone import Clone, Entry
from projects.race import warm_seconds
from speed import moved, replay, ways
from verdicts import summary
from verdicts.tools import Run

_FRAMEWORKS = {
    "PyTorch": ("onednn-torch", "native-torch"),
    "MXNet": ("mkldnn", "fallback", "numpy"),
}
# By part, each row's title and target.
_ROWS = {
    "replay": (
        ("replayed changes: share of asv's time", "1/10 in the median, 1/4 in the mean"),
        ("those that change no timing: pass, with no case undecided", "19 of 20"),
        ("with every case timed: `slower` twice there, and `unaffected` here", "none"),
    ),
    "ways": (("ways in, with the timer blind to them: called `unaffected`", "none"),),
    "verdicts": (
        ("`verdicts`: share of asv's time with no change; two thirds changed", "1/4; 1/2"),
        ("`verdicts`: runs with a false alarm; +3% found; hidden costs cleared", "0; 90%; 1 in 20"),
    ),
    "moved": (("native code that only moved: runs with an alarm", "1 of 20"),),
    "demo": (("the demo, with its environments built", "45 s"),),
    "catalogue": (("the whole catalogue, every case timed", "4 min each"),),
    "edit": (("one case after an edit", "2 s for packaging; 10 s for xarray"),),
}


def _seconds_of(*arguments: str) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", *arguments], stdout=sys.stderr)
    return time.monotonic() - started


def _ways(scratch: Path) -> list[str]:
    base = {**ways.files_of("base"), "benchmarks/__init__.py": ""}
    library = Library(scratch / "ways", base, benchmark_dir="benchmarks")
    library.commit(ways.files_of("head"))
    cases = {case.module.removeprefix("way_"): case for case in library.compare()[0].cases}
    missed = sum(cases[name].verdict is Verdict.UNAFFECTED for name in ways.WAYS_IN)
    return [f"{missed} of {len(ways.WAYS_IN)}"]


def _verdicts(folder: Path, runs: int) -> list[str]:
    scenarios = ["--only", "same", "changed", "hidden", f"--installs={runs}", "--quiet-only"]
    _seconds_of("verdicts", str(folder), *scenarios, "--scale=0", "--resamples=0")
    with (folder / "runs.jsonl").open() as log:
        return summary.in_brief([Run.model_validate_json(line) for line in log])


def _demo(scratch: Path) -> list[str]:
    _seconds_of("asvbot", "demo", f"--output={scratch}", "--bench=Cast.time_forward.'numpy'")
    return [f"{_seconds_of('asvbot', 'demo', f'--output={scratch}'):.0f} s"]


def _catalogue(scratch: Path) -> list[str]:
    said, file = [], scratch / "report.json"
    for name, backends in _FRAMEWORKS.items():
        command = ["asvbot", "compare", "HEAD", "HEAD", "--every-case", f"--json={file}"]
        command += (f"--backend={backend}" for backend in backends)
        _seconds_of(*command, "--budget=0.001")
        seconds, verdicts = _seconds_of(*command), [c.verdict for c in read_report(file).cases]
        others = sum(each.is_alarm or each is Verdict.INCONCLUSIVE for each in verdicts)
        said.append(
            f"{name}: {seconds / 60:.1f} min for {len(verdicts):,} cases, {others} not unchanged"
        )
    return ["; ".join(said)]


def _edit(entries: Mapping[str, Entry], scratch: Path) -> list[str]:
    clones = {n: Clone(each, scratch / n).create() for n, each in entries.items() if each.race}
    return ["; ".join(f"{name} {warm_seconds(clone):.1f} s" for name, clone in clones.items())]


def main() -> None:
    parser = argparse.ArgumentParser("python -m speed", description=__doc__)
    add = parser.add_argument
    add("list", type=Path, help="a TOML file, as for `python -m projects`")
    add("folder", type=Path, help="for the clones and the results")
    add("--only", nargs="*", choices=_ROWS, default=list(_ROWS), help="the parts")
    add("--runs", type=int, default=20, help="changes of each project, and runs of each kind")
    add("--skip-every-case", action="store_true", help="replay each change only once")
    given = parser.parse_args()
    listed = tomllib.loads(given.list.read_text("utf-8-sig"))
    entries = {name: Entry.model_validate(table) for name, table in listed.items()}
    folder = given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    def replayed(_scratch: Path) -> list[str]:
        changes = (
            replay.replay(entry, folder / name, given.runs, not given.skip_every_case)
            for name, entry in entries.items()
            if entry.package
        )
        return replay.rows([change for own in changes for change in own])

    parts: dict[str, Callable[[Path], list[str]]] = {
        "replay": replayed,
        "ways": _ways,
        "verdicts": lambda _: _verdicts(folder / "verdicts", given.runs),
        "moved": lambda scratch: [moved.measure(scratch, given.runs)],
        "demo": _demo,
        "catalogue": _catalogue,
        "edit": lambda scratch: _edit(entries, scratch),
    }
    for part in given.only:
        if not (file := folder / f"{part}.txt").exists():
            with tempfile.TemporaryDirectory() as scratch:
                file.write_text("\n".join(parts[part](Path(scratch))))
    print("| | measured | target |\n|---|---|---|")
    for part, titles in _ROWS.items():
        cells = file.read_text().splitlines() if (file := folder / f"{part}.txt").exists() else ()
        for (title, target), cell in zip(titles, cells, strict=False):
            print(f"| {title} | {cell} | {target} |")


if __name__ == "__main__":
    main()
