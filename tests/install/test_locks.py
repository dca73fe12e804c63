"""Each lock file is written by its own tool, for real releases."""

import os
import subprocess

import pytest
import uv

from asvbot.host.toolbox import Toolbox
from asvbot.report import markdown
from tests.support.index import pyproject
from tests.support.projects import assert_refused

pytestmark = pytest.mark.slow

UV = uv.find_uv_bin()
LOCKING = {
    "uv.lock": [[UV, "lock"]],
    "poetry.lock": [[UV, "tool", "run", "poetry", "lock"]],
    "pdm.lock": [[UV, "tool", "run", "--with=hishel<2", "pdm", "lock"]],
    "pylock.toml": [[UV, "pip", "compile", "pyproject.toml", "-o", "pylock.toml"]],
}
LIB = "import six\nCOST = int(six.__version__.split('.')[1])"


def lock(project, name, version):
    """With that release of six, which is not the newest, though any is allowed."""
    for six in (f"six=={version}", "six"):
        project.write({"pyproject.toml": pyproject(dependencies=[six]), "lib.py": LIB})
        for command in LOCKING[name]:
            reuse = ["--update-reuse"] * ("pdm" in command and six == "six")
            subprocess.run([*command, *reuse], cwd=project.path, check=True, capture_output=True)


def moving(project, name):
    lock(project, name, "1.12.0")
    project.branch()
    lock(project, name, "1.15.0")
    project.commit()
    assert project.git.changed_paths("main", "HEAD") == [name]


@pytest.mark.parametrize("name", LOCKING)
def test_each_side_has_the_versions_of_its_own_lock(either, name):
    moving(either, name)

    done = either.compare()

    assert list(done.values.values()) == [pytest.approx((12, 15))] and done.returncode == 1
    assert done.report.environments[0].package_changes == {"six": ("1.12.0", "1.15.0")}
    assert f"versions come from its own `{name}`" in markdown.render(done.report).text


def test_a_lock_that_the_config_passes_over_gives_no_pass(for_asv):
    for_asv.configure(environment_type="uv", install_command=["pip install {wheel_file}"])
    moving(for_asv, "uv.lock")

    done = for_asv.compare()

    assert done.returncode == 3 and set(done.verdicts.values()) == {"unaffected"}
    assert "The change to uv.lock was not measured: it moves six from ==1.12.0 to" in done.stdout
    assert "Not all clear: 1 changed file" in markdown.render(done.report).text


def test_a_pin_against_the_lock_names_both(for_pytest):
    lock(for_pytest, "uv.lock", "1.12.0")
    for_pytest.commit({"more.txt": "six==1.16.0"})

    done = for_pytest.asvbot("list", "--requirements=more.txt")

    assert_refused(done, 3, "more.txt has six==1.16.0", "uv.lock has six==1.12.0")


def test_pixis_lock(for_pytest):
    toolbox = Toolbox(os.environ, for_pytest.path)
    assert not toolbox.provide("pixi")
    manifest = """
        [workspace]
        channels = ["conda-forge"]
        platforms = ["linux-64"]
        [dependencies]
        python = "3.12.*"
        six = "{}"
        [feature.test.dependencies]
        pytest = "*"
        [environments]
        checks = ["test"]
        """
    for version in ("1.15.*", "1.16.*"):
        files = {"pyproject.toml": pyproject(dependencies=["six"]), "lib.py": LIB}
        for_pytest.write(files | {"pixi.toml": manifest.format(version)})
        environ = {**os.environ, "PATH": toolbox.path}
        subprocess.run(["pixi", "lock"], cwd=for_pytest.path, env=environ, check=True)
        for_pytest.commit()

    done = for_pytest.compare("HEAD~")

    assert list(done.values.values()) == [pytest.approx((15, 16))]
    assert done.report.environments[0].versions_from["head"] == "pixi.lock"


def test_a_lock_that_is_out_of_date_is_not_made_anew(for_pytest):
    lock(for_pytest, "uv.lock", "1.12.0")
    for_pytest.commit({"pyproject.toml": pyproject(dependencies=["six>=1.16"])})

    assert_refused(for_pytest.asvbot("list"), 3, "uv.lock is out of date: it has six 1.12.0")


def test_a_project_table_that_only_poetry_accepts(for_pytest):
    text = """
        project.name = "lib"
        build-system = {requires = ["poetry-core"], build-backend = "poetry.core.masonry.api"}
        tool.poetry = {version = "1", dependencies = {python = "^3.11"}}
        """
    for_pytest.write({"pyproject.toml": text})
    subprocess.run(LOCKING["poetry.lock"][0], cwd=for_pytest.path, check=True)
    for_pytest.branch({"lib.py": "COST = 2"})
    assert list(for_pytest.values().values()) == [pytest.approx((1, 2))]

    for_pytest.commit({"lib.py": "COST = 3"})
    assert list(for_pytest.values().values()) == [pytest.approx((1, 3))]
