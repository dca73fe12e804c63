"""Which cases a diff reaches."""

import pytest

pytestmark = pytest.mark.slow

FILES = {
    "ops/__init__.py": "",
    "ops/add.py": "SIZE = 1\ndef add(): return 1\ndef compiled(): return 1\n",
    "ops/table.py": "def build(): return 1\ndef read(): return 1\nTABLE = build()\n",
    "src/pool.cc": "NNVM_REGISTER_OP(_Pool)\n",
    "src/pool.h": "",
    "src/add.h": "",
    ".asvbot/settings.toml": '[paths]\n"src/add.*" = "time_add"',
}
SUITE = """
    from ops import add, table
    def time_add(): spend(add.add())
    def time_read(): spend(table.read())
    def time_pool(): spend(table.TABLE * add.SIZE)
"""
ALL = {"add", "read", "pool"}


@pytest.fixture
def project(project):
    project.write(FILES)
    project.suite(SUITE, clock=True)
    return project


@pytest.mark.parametrize(
    ("path", "old", "new", "reached"),
    [
        ("ops/table.py", "read(): return 1", "read(): return 2", {"read"}),
        ("src/pool.cc", "\n", "\nint x;\n", ALL),
        ("ops/add.py", "compiled(): return 1", "compiled(): return 2", ALL),
        ("src/add.h", "", "int x;", {"add"}),
        ("ops/add.py", "SIZE = 1", "SIZE = 2", ALL),
        ("ops/table.py", "build(): return 1", "build(): return 2", ALL),
        ("src/pool.h", "", "int x;", ALL),
    ],
)
def test_reach(project, path, old, new, reached):
    project.branch({path: FILES.get(path, "").replace(old, new), "README.md": "Words"})
    cases = project.compare("--affected-only").report.cases
    found = {case.name.partition("_")[2] for case in cases if not case.left_out}
    assert found == reached


def test_what_is_left_out_is_never_unchanged(project):
    project.branch({"ops/add.py": FILES["ops/add.py"].replace("return 1", "return 1.0", 1)})
    done = project.compare("--affected-only")
    assert done.verdicts == {
        "time_add": "unchanged",
        "time_read": "not-run",
        "time_pool": "not-run",
    }
    assert done.returncode == 0 and "1 unchanged, 2 left out" in done.stdout
    assert set(project.compare().verdicts.values()) == {"unchanged"}


def test_a_case_that_may_run_code_unseen_is_reached(project):
    unseen = """
        import os, sys
        def time_child(): os.system("true"); spend(1)
        def time_own_profiler(): sys.setprofile(None); spend(1)
    """
    project.suite(unseen, module="unseen", clock=True)
    project.branch({"ops/add.py": FILES["ops/add.py"].replace("return 1", "return 1.0", 1)})
    cases = project.compare("--affected-only").report.cases
    assert {case.name for case in cases if case.left_out} == {"suite.time_read", "suite.time_pool"}
