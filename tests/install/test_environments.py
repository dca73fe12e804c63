"""Real builds by asv, and the cache that keeps them."""

import subprocess
from pathlib import Path

import pytest

from asvbot.host import cache
from asvbot.host.child_env import child_environment
from tests.support.projects import assert_refused

pytestmark = pytest.mark.slow

PYPROJECT = """
    [build-system]
    requires = ["setuptools"]
    build-backend = "setuptools.build_meta"
    [project]
    name = "lib"
    version = "1"
    dependencies = {dependencies}
    [tool.setuptools]
    py-modules = ["lib"]
    """


def test_builds_with_asvs_default_commands(project):
    project.configure(environment_type="virtualenv", matrix={"env_nobuild": {"POWER": ["1"]}})
    project.write({"pyproject.toml": PYPROJECT.format(dependencies=["six"])})
    project.suite(
        """
        import importlib.util, os
        def track_cost(): return lib.COST ** int(os.environ["POWER"])
        def track_has_six(): return bool(importlib.util.find_spec("six"))
        """
    )
    project.branch({"lib.py": "COST = 2"})

    def heads(report):
        return {(c.name[12:], c.environment[-1]): (c.base, c.head) for c in report.cases}

    # The same version number on both sides, and `lib` in the working directory too.
    first = project.compare().report
    assert heads(first)["cost", "1"] == (1, 2)

    builds = list((cache.cache_dir() / "environments").glob("*/asv/*/asv-install-status.json"))
    stamps = [path.stat().st_mtime_ns for path in builds]
    project.compare()
    assert builds and [path.stat().st_mtime_ns for path in builds] == stamps

    # A release of a dependency that only one side has got is not head's doing.
    (python,) = [
        p.with_name("bin") / "python" for p in builds if first.base.commit in p.read_text()
    ]
    subprocess.run([python, "-m", "pip", "install", "-q", "six==1.15.0"], check=True)
    (python.parents[3] / "built-from").unlink()
    project.commit()
    assert [e.package_changes for e in project.compare().report.environments] == [{}]

    project.commit({"pyproject.toml": PYPROJECT.format(dependencies=[])})
    dropped = project.compare().report
    assert heads(dropped)["has_six", "1"] == (1, 0)
    assert dropped.environments[0].package_changes["six"][1] is None


def test_a_matrix_that_excludes_everything(project):
    project.configure(environment_type="virtualenv", exclude=[{"python": ".*"}])
    project.branch()
    assert_refused(project.asvbot("compare"), 3, "no environment")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASVBOT_CACHE_DIR", str(tmp_path))


def use(key, commit, spare=""):
    slot = cache.claim(key, commit, [spare])
    slot.record(commit, "run")
    return slot


def test_slots_in_use_are_not_shared_and_free_ones_keep_their_commit(own_cache):
    base, head, twin = use("k", "base"), use("k", "head"), use("k", "head")
    assert len({base.path, head.path, twin.path}) == 3
    base.lock.release()
    head.lock.release()
    assert use("k", "next", spare="base").path == head.path
    assert use("k", "base").path == base.path


def test_old_slots_are_evicted_unless_in_use(own_cache):
    busy = use("busy", "commit")
    for number in range(12):
        use(f"key{number}", "commit").lock.release()
    cache.evict()
    assert busy.path.exists()
    assert sum(path.is_dir() for path in Path(busy.path.parent).iterdir()) == 9


def test_secrets_do_not_reach_a_pull_requests_code(monkeypatch):
    names = [
        "OMP_NUM_THREADS",
        "GITHUB_TOKEN",
        "UV_PUBLISH_TOKEN",
        "AWS_REGION",
        "MY_A",
        "MY_TOKEN",
    ]
    for name in names:
        monkeypatch.setenv(name, "1")

    def passed(*extra):
        return [name for name in names if name in child_environment(extra)]

    assert passed() == ["OMP_NUM_THREADS"]
    assert passed("MY_*") == ["OMP_NUM_THREADS", "MY_A"]
    assert passed("MY_TOKEN", "GITHUB_TOKEN") == ["OMP_NUM_THREADS", "MY_TOKEN"]
