"""The repository's own packages come from the repository, or the decision is unknown."""

import subprocess

import pytest
import uv

from tests.install.test_declared import values
from tests.support.index import TEST, pyproject

WORKSPACE = "[tool.uv.workspace]\nmembers = ['part']\n[tool.uv.sources]\nzqpart.workspace = true"


def with_part(project, more=""):
    project.write({"pyproject.toml": pyproject(dependencies=["zqpart"], more=more)})
    project.write({"part/pyproject.toml": pyproject("zqpart"), "part/zqpart.py": "COST = 1"})
    project.write({"lib.py": "from zqpart import COST"})


@pytest.mark.slow
@pytest.mark.parametrize("form", ["by name", "workspace", "locked workspace"])
def test_a_member_is_never_taken_from_an_index(either, index, form):
    index.release("zqpart", 9)
    with_part(either, WORKSPACE * ("workspace" in form))
    if "locked" in form:
        subprocess.run([uv.find_uv_bin(), "lock", "-q"], cwd=either.path, check=True)
    either.branch({"part/zqpart.py": "COST = 2"})
    assert values(either.compare()) == (1, 2)

    either.commit({"part/zqpart.py": "COST = 3"})
    assert values(either.compare()) == (1, 3)


@pytest.mark.slow
@pytest.mark.parametrize("command", [None, ["pip install {wheel_file}"]])
def test_several_wheels_from_one_build(for_asv, index, command):
    index.release("zqpart", 9)
    with_part(for_asv)
    builds = [f"pip wheel --no-deps -w {{build_cache_dir}} {each}" for each in (".", "./part")]
    for_asv.configure(environment_type="uv", build_command=builds, install_command=command)
    for_asv.branch({"part/zqpart.py": "COST = 2"})

    assert values(for_asv.compare()) == (1, 2)


@pytest.mark.slow
def test_an_application_has_only_its_dependencies_installed(for_pytest, index):
    index.release("zqdep", 2)
    text = pyproject(dependencies=["zqdep"], more="[tool.uv]\npackage = false").partition(
        "[project]"
    )
    for_pytest.write({"pyproject.toml": "".join(text[1:]), "other.py": ""})
    for_pytest.branch({"lib.py": "from zqdep import COST"})

    assert values(for_pytest.compare()) == (1, 2)


def test_an_existing_environment_finds_the_members_too(project):
    with_part(project)
    project.branch({"part/zqpart.py": "COST = 2"})

    assert values(project.compare()) == (1, 2)


@pytest.mark.slow
def test_a_member_that_the_config_takes_from_elsewhere_gives_no_pass(for_asv, index):
    index.release("zqpart", 9)
    with_part(for_asv)
    script = "import subprocess; subprocess.check_call(['pip', 'install', '.'])"
    for_asv.configure(environment_type="uv", install_command=[f'python -c "{script}"'])
    for_asv.branch({"part/zqpart.py": "COST = 2"})

    done = for_asv.compare()

    assert values(done) == (9, 9) and done.returncode == 3
    assert "The change to part/zqpart.py was not measured" in done.stdout


@pytest.mark.slow
def test_a_workspace_has_its_members_benchmarks(for_pytest, index):
    files = {
        "lib.py": None,
        "tests/test_it.py": None,
        "pyproject.toml": "tool.uv.workspace.members = ['a']",
    }
    for_pytest.write(
        files
        | {"a/pyproject.toml": pyproject(), "a/lib.py": "COST = 1", "a/tests/test_it.py": TEST}
    )
    for_pytest.branch({"a/lib.py": "COST = 2"})

    assert values(for_pytest.compare()) == (1, 2)


@pytest.mark.slow
def test_a_new_tag_is_a_new_build(for_asv, index):
    describe = "subprocess.check_output(['git', 'describe', '--tags'], text=True)"
    make = f"import subprocess\nopen('lib.py', 'w').write('COST = ' + {describe})"
    builds = ["python make.py", "pip wheel --no-deps -w {build_cache_dir} ."]
    for_asv.configure(environment_type="uv", build_command=builds)
    for_asv.commit({"pyproject.toml": pyproject(), "make.py": make})
    for_asv.git.run("tag", "7")
    assert values(for_asv.compare()) == (7, 7)

    for_asv.git.run("tag", "--delete", "7")
    for_asv.git.run("tag", "9")
    assert values(for_asv.compare()) == (9, 9)
