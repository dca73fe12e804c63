"""Times one case under both tools: from nothing, and again after each of some edits."""

import statistics

from asvbot.config.asv_config import load_asv_config
from asvbot.git import FIXED_IDENTITY
from asvbot.model import Frozen
from projects.clone import Clone

_EDITS = 5


class Times(Frozen):
    cold: float
    cold_in_asv: float
    warm: float
    warm_in_asv: float


def warm_seconds(clone: Clone, base: str = "HEAD") -> float:
    """The median, each after a new edit. The first run is not counted, as it may build."""
    git, seconds = clone.git, []
    own = f"/{load_asv_config(clone.config).project}/__init__.py"
    module = git.path / min((n for n in git.files("HEAD") if f"/{n}".endswith(own)), key=len)
    for _ in range(1 + _EDITS):
        module.write_text(f"{module.read_text()}id(0)  # An edit that reaches every case.\n")
        outcome, report = clone.compare(base, "--uncommitted", f"--bench={clone.entry.race}")
        assert report, outcome.errors
        seconds.append(outcome.seconds)
    return statistics.median(seconds[1:])


def race(clone: Clone) -> Times:
    git, bench = clone.git, f"--bench={clone.entry.race}"
    base, head = git.commit(clone.entry.base), git.commit(clone.entry.head)

    def in_asv() -> float:
        commits = base, git.commit("HEAD")
        outcome = clone.asv("continuous", f"--environment={kind}:{python}", bench, *commits)
        assert "SIGNIFICANTLY" in outcome.output or "PERFORMANCE" in outcome.output, outcome.output
        return outcome.seconds

    cold, report = clone.compare(base, head, bench, "--every-case")
    assert report, cold.errors
    (environment,) = report.environments
    kind, python = environment.name.partition("-")[0], environment.python
    warm, cold_in_asv = warm_seconds(clone, base), in_asv()
    git.run("commit", "--quiet", "--no-gpg-sign", "-am", "An edit", env=FIXED_IDENTITY)
    return Times(cold=cold.seconds, cold_in_asv=cold_in_asv, warm=warm, warm_in_asv=in_asv())
