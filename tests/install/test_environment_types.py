"""conda's types on a machine with no conda, and a plugin's type."""

import asyncio
import json
import sys

import pytest

from asvbot.host.conda_packages import newest_solution
from tests.install.test_real_repositories import COPYING, INSTALL
from tests.support.projects import assert_refused

pytestmark = pytest.mark.slow

OWN = f"3.{sys.version_info.minor}"
ENVIRONMENT_FILE = """\ufeff
name: lib
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.9
  - six=1.15  # The matrix overrules this.
  - pip:
      - idna==3.4
"""


def test_an_environment_file_pip_entries_include_and_exclude(project):
    keys = {
        "environment_type": "mamba",
        "conda_environment_file": "ci/environment.yml",
        "pythons": [OWN],
        "matrix": {"six": ["1.16", "1.14"], "pip+mdurl": ["0.1.1"]},
        "exclude": [{"environment_type": "mamba", "six": "1.14"}],
        "include": [{"python": OWN, "six": "1.14", "environment_type": "virtualenv"}],
    }
    project.configure(**COPYING | keys)
    project.write({"ci/environment.yml": ENVIRONMENT_FILE, "install.py": INSTALL.format("lib.py")})
    project.suite(
        f"""
        import idna, mdurl, six, sys
        def track_cost():
            versions = [module.__version__ for module in (idna, mdurl, six)]
            assert versions == ["3.4", "0.1.1", "1.16.0"] and sys.version.startswith("{OWN}")
            return lib.COST
        """
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare()
    assert done.values == {"track_cost": (1, 2)}, done.cases["track_cost"].detail
    assert [each.name for each in done.report.environments] == [
        f"mamba-py{OWN}-pip+mdurl0.1.1-six1.16"
    ]


@pytest.mark.parametrize("specs", [["a", "b"], ["b", "a"]])
def test_no_package_goes_back_years_to_give_another_its_last_day(tmp_path, specs):
    releases = [("a", "1", 999, []), ("a", "2", 1000, ["c 2"]), ("b", "1", 1, [])]
    releases += [("b", "2", 1000, ["c 1"]), ("c", "1", 1, []), ("c", "2", 1, [])]
    packages = {
        f"{name}-{version}-0.tar.bz2": {"name": name, "version": version, "depends": depends}
        | {"build": "0", "build_number": 0, "timestamp": (18_000 + day) * 86_400_000}
        for name, version, day, depends in releases
    }
    (tmp_path / "noarch").mkdir()
    (tmp_path / "noarch/repodata.json").write_text(json.dumps({"packages": packages}))
    records = asyncio.run(newest_solution(specs, [tmp_path.as_uri()]))
    assert {f"{each.name.normalized}{each.version}" for each in records} == {"a1", "b2", "c1"}


@pytest.mark.parametrize("kind", ["conda", "rattler"])
def test_a_broken_environment_file_is_named(project, kind):
    project.configure(environment_type=kind)
    project.branch({"environment.yml": "dependencies: six"})
    assert_refused(project.asvbot("list"), 3, "environment.yml is not a valid conda environment")


def test_a_plugin_supplies_the_type(project):
    plugin = """
        import os, venv
        from asv.environment import Environment
        class Bare(Environment):
            tool_name = "bare"
            def __init__(self, conf, python, requirements, variables):
                self._python, self._requirements = python, requirements
                super().__init__(conf, python, requirements, variables)
            def _setup(self): venv.create(self._path)
            def run(self, args, **options): return self.run_executable("python", args, **options)
        """
    keys = {"environment_type": "bare", "plugins": [".bare"], "pythons": [OWN, "pypy"]}
    project.configure(**COPYING | keys)
    project.write({"bare.py": plugin, "install.py": INSTALL.format("lib.py")})
    project.branch({"lib.py": "COST = 2"})
    done = project.compare()
    assert done.values == {"track_cost": (1, 2)}
    assert f"It ran on Python {OWN}, and not on the config's pypy" in " ".join(done.stdout.split())
    project.configure(plugins=["absent"])
    assert_refused(project.asvbot("list"), 2, "the plugin absent does not load")
