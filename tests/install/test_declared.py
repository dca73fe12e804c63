"""What is declared holds, and nothing else differs between the sides."""

import pytest

from asvbot.config.pyproject import Pyproject
from asvbot.install.process.declarations import requirement_of
from tests.support.index import pyproject
from tests.support.projects import assert_refused

LIB = "import zqdep\nCOST = zqdep.COST"


def values(done):
    (both,) = done.values.values()
    return tuple(map(round, both))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["for_pytest", "for_asv", "for_asv, forcing"])
def test_a_release_since_base_was_cached_is_not_heads_doing(request, index, kind):
    either = request.getfixturevalue(kind.partition(",")[0])
    if "forcing" in kind:
        forcing = ["pip install --force-reinstall {wheel_file}"]
        either.configure(environment_type="uv", install_command=forcing)
    index.release("zqdep", 1)
    index.release("zqother", 1)
    either.commit({"pyproject.toml": pyproject(dependencies=["zqdep<5", "zqother"]), "lib.py": LIB})
    assert either.asvbot("list").returncode == 0
    index.release("zqdep", 2)
    index.release("zqother", 2)
    wider = pyproject(dependencies=["zqdep", "zqother>=2"], more="# A comment")
    either.git.run("checkout", "--quiet", "-b", "feature")
    either.commit({"pyproject.toml": wider})

    first, second = either.compare(), either.compare()

    assert values(first) == values(second) == (1, 1) and first.returncode == 0
    assert first.report.environments[0].package_changes == {"zqother": ("1", "2")}
    assert "Giving head" in first.stderr and "Giving head" not in second.stderr


@pytest.mark.slow
def test_a_pin_that_a_group_contradicts_names_both(for_pytest, index):
    index.release("zqdep", 1)
    index.release("zqdep", 2)
    groups = "[dependency-groups]\ntest = ['pytest', 'zqdep>=2']\nloose = ['pytest', 'zqdep']"
    for_pytest.commit(
        {"pyproject.toml": pyproject(more=groups), "lib.py": LIB, "a.txt": "zqdep==1"}
    )

    done = for_pytest.asvbot("list", "--requirements=a.txt")

    assert_refused(done, 3, "a.txt has zqdep==1", "the group test has zqdep>=2")
    assert values(for_pytest.compare("--requirements=a.txt", "--group=loose")) == (1, 1)


@pytest.mark.slow
def test_the_matrix_holds_or_its_conflict_is_named(for_asv, index):
    for version in (1, 2):
        index.release("zqdep", version)
    forcing = ["pip install --force-reinstall {wheel_file}"]
    for_asv.configure(environment_type="uv", matrix={"zqdep": ["1"]}, install_command=forcing)
    text = pyproject(dependencies=["zqdep"])
    text = text.replace(
        '["flit_core"]', """["flit_core", "zqdep>=2", "zqno; python_version<'3.9'"]"""
    )
    for_asv.commit({"pyproject.toml": text, "lib.py": LIB})
    assert values(for_asv.compare()) == (1, 1)

    for_asv.commit({"pyproject.toml": pyproject(dependencies=["zqdep>=2"])})
    done = for_asv.asvbot("list")
    assert_refused(done, 3, "the config's matrix has zqdep==1", "the project has zqdep>=2")


@pytest.mark.parametrize(
    "key, pin, wanted",
    [
        ("pip+tomli; python_version < '3.11'", "", 'tomli; python_version < "3.11"'),
        ("ruamel.yaml[jinja2]", "0.17", "ruamel.yaml[jinja2]==0.17"),
        ("numpy", "<2", "numpy<2"),
        ("pip+-e ./local", "", "None"),
    ],
)
def test_an_entry_is_read_as_pip_reads_it(key, pin, wanted):
    assert str(requirement_of(key, pin)) == wanted


def test_poetrys_versions_are_kept():
    text = """
        [tool.poetry.dependencies]
        python = "^3.12"
        [tool.poetry.group.dev.dependencies]
        pytest = "^7.2"
        part = {path = "../part", develop = true}
        """
    declared = Pyproject({"pyproject.toml": text}.get, "it")

    assert declared.groups["dev"]() == ["pytest (>=7.2,<8.0)", "part"]
    assert declared.allows_python("3.13.0") and not declared.allows_python("3.11.9")


@pytest.mark.parametrize("choices", [["3"], ["3", "4"]])
def test_an_existing_environment_gets_the_matrixs_variables(project, choices):
    project.configure(matrix={"env_nobuild": {"A": choices}, "env": {"B": "10"}, "req": {"x": "1"}})
    project.suite("import os\ndef track_cost(): return int(os.environ['A']) * int(os.environ['B'])")
    project.branch()

    assert sorted(c.head for c in project.compare().report.cases) == [30, 40][: len(choices)]


@pytest.mark.slow
def test_a_package_that_only_the_projects_job_names(for_pytest, index):
    index.release("zqdep", 2, requires=["lib>=9"])
    steps = '[{run: "pip install -U pip zqdep\\npip install ."}, {run: pytest --benchmark-only}]'
    workflow = {".github/workflows/a.yml": f"jobs: {{speed: {{steps: {steps}}}}}"}
    for_pytest.commit({"pyproject.toml": pyproject(), "lib.py": LIB, **workflow})

    assert values(for_pytest.compare()) == (2, 2)
