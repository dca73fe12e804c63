"""A Python, packages and variables for each side."""

import pytest

from tests.support.index import pyproject
from tests.support.projects import assert_refused
from tests.support.reports import Rendered

pytestmark = pytest.mark.slow


def values(done):
    (both,) = done.values.values()
    return tuple(map(round, both))


def test_a_requirement_overrules_the_project_and_takes_others_along(either, index):
    for version in (1, 2, 3):
        index.release("zqdep", version)
        index.release("zquser", version, [f"zqdep>={version}"])
    if (either.path / "asv.conf.json").exists():
        either.configure(environment_type="uv", matrix={"req": {"zqdep": "3"}})
    lib = "import zqdep, zquser\nCOST = 10 * zqdep.COST + zquser.COST"
    either.commit({"pyproject.toml": pyproject(dependencies=["zquser"]), "lib.py": lib})

    done = either.compare("--base-with=zqdep<2")

    assert values(done) == (11, 33) and done.returncode == 1
    assert done.report.conditions == {"base": "zqdep 1", "head": "zqdep 3"}
    assert "asv compare" not in done.stderr and "asvbot bisect" not in done.stdout


def test_each_side_has_its_own_python(either, index):
    lib = "import sys\nCOST = sys.version_info[1]"
    either.commit({"pyproject.toml": pyproject(), "lib.py": lib})
    done = either.compare("--base-python=3.13", "--head-python=3.11")
    assert values(done) == (13, 11) and "Python 3.13  Python 3.11" in done.stdout


def test_a_build_sees_its_sides_variables(for_asv, index):
    script = "import os; open('lib.py', 'w').write('COST = ' + os.environ['LEVEL'])"
    build = ["python make.py", "python -m build --wheel -o {build_cache_dir}"]
    matrix = {"env": {"LEVEL": "7"}}
    for_asv.configure(environment_type="uv", build_command=build, matrix=matrix)
    for_asv.commit({"pyproject.toml": pyproject(), "make.py": script})
    assert values(for_asv.compare("--head-env=LEVEL=8")) == (7, 8)
    assert values(for_asv.compare("--head-env=LEVEL=9")) == (7, 9)


def test_base_is_built_again_under_other_flags(for_asv, index):
    script = "import os; open('lib.py', 'w').write('COST = ' + os.environ['CFLAGS'][2:])"
    build = ["python make.py", "python -m build --wheel -o {build_cache_dir}"]
    for_asv.configure(environment_type="uv", build_command=build)
    for_asv.write({"pyproject.toml": pyproject(), "make.py": script})
    for_asv.branch()
    assert values(for_asv.compare(env={"CFLAGS": "-O1"})) == (1, 1)
    for_asv.commit({"other": ""})
    assert values(for_asv.compare(env={"CFLAGS": "-O2"})) == (2, 2)


def test_a_variable_names_the_columns_and_stays_text(project, tmp_path):
    project.commit()
    project.write({"lib.py": "import os\nCOST = len(os.environ.get('MODE', 'x'))"})
    comment = tmp_path / "comment.md"
    done = project.compare("--uncommitted", "--head-env=MODE=@a|<b>", "--markdown", comment)
    shown = Rendered(comment.read_text())
    assert values(done) == (1, 6) and shown.rows[0][2:4] == ["no MODE", "MODE=@a|<b>"]
    assert "@a" not in shown.prose and "b" not in shown.tags
    same = project.compare("--base-env=MODE=a", "--head-env=MODE=a")
    assert same.returncode == 0 and "one condition against itself" in " ".join(same.stdout.split())


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--head-with=numpy=2", "takes one requirement"),
        ("--head-with=numpy==2", "-E virtualenv"),
        ("--base-env=MODE", "NAME=VALUE"),
        ("--base-env=MY_TOKEN=abcdefgh", "looks like a secret"),
        ("--head-python=all", "takes one Python"),
    ],
)
def test_a_mistake_is_named(project, flag, said):
    project.commit()
    assert_refused(project.asvbot("compare", flag), 2, said)


def test_the_function_is_named(project):
    lib = """
        import os
        STEPS = int(os.environ.get("STEPS", 1))
        def steady():
            for _ in range(20000): pass
        def switched():
            for _ in range(20000 * STEPS): pass
    """
    project.suite("def time_it(): lib.steady(), lib.switched()")
    project.commit({"lib.py": lib})
    (case,) = project.compare("--head-env=STEPS=4", "--explain").cases.values()
    assert [each.name for each in case.cause.hotspots] == ["switched"] and not case.cause.culprit
