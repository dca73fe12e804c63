"""Which cases a change reaches, in whole runs."""

import textwrap

import pytest

from speed.ways import HARMLESS, WAYS_IN, files_of
from tests.support.projects import CLOCK, Project


@pytest.fixture(scope="module", params=["asv", pytest.param("3.13", marks=pytest.mark.slow)])
def cases(request, tmp_path_factory):
    """From Python 3.12 on, calls are followed in another way."""
    project = Project(tmp_path_factory.mktemp("reach") / "project")
    if request.param != "asv":
        project.configure(
            environment_type="uv", pythons=[request.param], matrix={"req": {"pyyaml": ""}}
        )
        project.write({"pyproject.toml": BUILD})
    project.write({**files_of("base"), "benchmarks/suite.py": None})
    project.branch(dict.fromkeys(files_of("base")) | files_of("head"))
    return {case.module.removeprefix("way_"): case for case in project.compare().report.cases}


BUILD = """
    [project]
    name = "lib"
    version = "1"
    [tool.setuptools]
    packages.find.include = ["way_*"]
    package-data."*" = ["*.md", "*.bin"]
"""


def test_every_way_in_is_timed(cases):
    ways = WAYS_IN.keys() - ({"own_profiler"} if "uv" in cases["body"].environment else set())
    assert {n: cases[n].verdict for n in ways if cases[n].verdict != "unchanged"} == {}
    assert cases["constant"].reached_by.endswith("way_constant/__init__.py, which uses N")


def test_a_harmless_edit_leaves_its_case_unaffected(cases):
    assert {n: cases[n].reached_by for n in HARMLESS if cases[n].verdict != "unaffected"} == {}


@pytest.fixture
def two_cases(project):
    project.write({"lib.py": "def used(): return 1\ndef edited(): return 1\n"})
    project.suite("def time_a(): spend(lib.used())\ndef time_b(): spend(lib.edited())", clock=True)
    return project


def test_the_comment_counts_the_unaffected_and_a_flag_times_them(two_cases, tmp_path):
    two_cases.branch({"lib.py": "def used(): return 1\ndef edited(): return 1.0\n"})
    done = two_cases.compare("--markdown", tmp_path / "comment.md")
    assert done.verdicts == {"time_a": "unaffected", "time_b": "unchanged"}
    assert done.returncode == 0 and "1 case timed, 1 unaffected" in done.stdout
    comment = (tmp_path / "comment.md").read_text()
    assert "1 case is unaffected" in comment and "time_a" not in comment
    assert set(two_cases.compare("--every-case").verdicts.values()) == {"unchanged"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "path", "timed"),
    [
        ("affected_only = false", "README.md", {"time_a", "time_b"}),
        ('[paths]\n"kernels/*" = "time_b"', "kernels/b.py", {"time_b"}),
        ("", "weights.bin", {"time_a", "time_b"}),
        ("", "tox.ini", set()),
    ],
)
def test_what_no_trace_shows(two_cases, settings, path, timed):
    two_cases.write({".asvbot/settings.toml": settings})
    two_cases.branch({path: "1"})
    assert {
        n for n, verdict in two_cases.compare().verdicts.items() if verdict == "unchanged"
    } == timed


@pytest.mark.slow
def test_a_loss_that_the_trace_misses_is_caught_by_the_short_pair(project):
    project.suite("import os\ndef time_it(): spend(os.path.getsize(lib.__file__))", clock=True)
    project.branch({"lib.py": "COST = 1 #"})
    assert project.compare().verdicts == {"time_it": "slower"}


@pytest.mark.slow
def test_an_install_is_compared_and_not_its_commit(project):
    """Each build writes its version, and a table that is in no commit."""
    setup = """
        import pathlib, subprocess, setuptools
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True)[:8]
        pathlib.Path("pkg/_version.py").write_text(f"version = '1+g{commit}'.split('+')")
        pathlib.Path("pkg/table.py").write_text(f"N = {%d}")
        setuptools.setup(name="lib", version=f"1+g{commit}", packages=["pkg"])
    """
    suite = """
        import pkg.table
        def time_table(): spend(pkg.table.N > 0)
        def time_other(): spend(1)
    """
    project.configure(environment_type="uv", matrix={"req": {"setuptools": ""}})
    project.write({"setup.py": setup % 1, "pkg/__init__.py": "from . import _version"})
    project.write({"benchmarks/suite.py": CLOCK + textwrap.dedent(suite)})
    project.branch({"setup.py": setup % 2})
    assert project.compare().verdicts == {"time_table": "unchanged", "time_other": "unaffected"}
