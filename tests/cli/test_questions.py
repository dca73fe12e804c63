"""Against the latest release, and against the previous attempt."""

import pytest

from asvbot.project.releases import latest_release
from tests.support.projects import assert_refused

TWO = "def time_a(): spend(lib.a())\ndef time_b(): spend(lib.b())"
LIB = "def a(): return %s\ndef b(): return %s"


def test_the_latest_release_is_of_the_newest_series(project):
    def tag(*names):
        project.commit({"name": names[0]})
        for name in names:
            project.git.run("tag", "--no-sign", name)

    tag("v1.0", "20190101")
    tag("v1.9")
    project.git.run("branch", "old")
    tag("lib-1.10")
    project.git.run("branch", "new")
    tag("v2.0rc1", "other-9.0", "nightly")
    assert latest_release(project.git, "main", "lib") == "lib-1.10"
    for branch, name in (("new", "v1.10.1"), ("old", "v1.9.1")):
        project.git.run("checkout", "--quiet", branch)
        tag(name)
    assert latest_release(project.git, "main", "lib") == "v1.10.1"


@pytest.mark.slow
def test_since_the_release_names_the_commit(project):
    project.suite(TWO, clock=True)
    project.commit({"lib.py": LIB % (1, 1)})
    assert_refused(project.asvbot("compare", "--since-release"), 2, "git fetch --tags")
    project.git.run("tag", "--no-sign", "v1.0")
    culprit = project.commit({"lib.py": LIB % (2, 1)})
    project.commit({"README.md": "Words"})
    done = project.compare("--since-release")
    assert done.verdicts == {"time_a": "slower", "time_b": "unaffected"}
    assert done.cases["time_a"].cause.culprit.bad == culprit and done.report.release == "v1.0"


@pytest.mark.slow
def test_a_second_edit_is_also_timed_against_the_first(project):
    project.suite(TWO, clock=True)
    project.commit({"lib.py": LIB % (4, 4)})
    project.write({"lib.py": LIB % (2, 8)})
    assert not project.compare("--uncommitted").report.references
    project.write({"lib.py": LIB % (1, 4)})
    done = project.compare("--uncommitted")
    assert done.verdicts == {"time_a": "faster", "time_b": "unaffected"}
    assert [round(case.against[0].ratio, 3) for case in done.cases.values()] == [0.5, 0.5]
    assert "Against the previous attempt: 2 faster." in done.stdout
    project.git.run("checkout", "--quiet", "-b", "another")
    project.write({"lib.py": LIB % (3, 4)})
    assert not project.compare("--uncommitted").report.references
