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
    warm_without_change: float
    warm_in_asv: float


def race(clone: Clone) -> Times:
    git, bench = clone.git, f"--bench={clone.entry.race}"
    base, head = git.commit(clone.entry.base), git.commit(clone.entry.head)
    own = f"/{load_asv_config(clone.config).project}/__init__.py"
    module = git.path / min((name for name in git.files(head) if f"/{name}".endswith(own)), key=len)

    def edit() -> None:
        module.write_text(f"{module.read_text()}# An edit.\n")

    def after_edit(base: str) -> float:
        edit()
        outcome, report = clone.compare(base, "--uncommitted", bench)
        assert report, outcome.errors
        return outcome.seconds

    def in_asv() -> float:
        commits = base, git.commit("HEAD")
        outcome = clone.asv("continuous", f"--environment={kind}:{python}", bench, *commits)
        assert "SIGNIFICANTLY" in outcome.output or "PERFORMANCE" in outcome.output, outcome.output
        return outcome.seconds

    cold, report = clone.compare(base, head, bench)
    assert report, cold.errors
    (environment,) = report.environments
    kind, python = environment.name.partition("-")[0], environment.python
    warm = statistics.median(after_edit(base) for _ in range(_EDITS))
    without_change = statistics.median(after_edit(head) for _ in range(_EDITS))
    cold_in_asv = in_asv()
    git.run("commit", "--quiet", "--no-gpg-sign", "-m", "An edit", str(module), env=FIXED_IDENTITY)
    return Times(
        cold=cold.seconds,
        cold_in_asv=cold_in_asv,
        warm=warm,
        warm_without_change=without_change,
        warm_in_asv=in_asv(),
    )
