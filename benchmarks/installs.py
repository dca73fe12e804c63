"""The time to install one more commit, as each step of a bisection does. Run it in a clone."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import uv

from asvbot.config.options import Options
from asvbot.config.settings import Settings
from asvbot.host.scratch import scratch_folder
from asvbot.install.environments import install
from asvbot.install.side import sides_of
from asvbot.project.commits import open_project
from asvbot.project.locating import Location, locate


def _step(location: Location, base: str, head: str) -> tuple[float, float]:
    """Our seconds, with base cached, and those of uv alone for the project's wheel."""
    with scratch_folder() as scratch:
        started = time.monotonic()
        project = open_project(location, base, head, scratch)
        sides = sides_of(project.commits, Settings(), Options())
        with install(project, sides, lambda news: None) as installs:
            ours = time.monotonic() - started
            python = next(iter(installs.builds.values()))["head"].executable
        folder, started = project.checkout("head") / project.subdir, time.monotonic()
        build = [uv.find_uv_bin(), "build", "--quiet", "--wheel", f"--python={python}"]
        subprocess.run(build, cwd=folder, check=True, capture_output=True)
        return ours, time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installs", description=__doc__)
    parser.add_argument("--steps", type=int, default=10)
    location = locate(Path.cwd(), None)
    base, first, *others = location.repository.first_parents("HEAD")[
        -parser.parse_args().steps - 2 :
    ]
    _step(location, base, first)
    ours, builds = zip(*(_step(location, base, head) for head in others), strict=True)
    middle, build = statistics.median(ours), statistics.median(builds)
    print(f"| {middle:.1f} s | {max(ours):.1f} s | {build:.1f} s | {middle / build:.1f} |")


if __name__ == "__main__":
    main()
