"""A machine with no conda and no other Python, as a hosted runner is."""

import os
import shutil

import pytest

from tests.support.tools import program

pytestmark = pytest.mark.slow


def test_a_missing_python_is_fetched_and_runs_in_the_sandbox(project, tmp_path):
    shims = tmp_path / "shims"
    shims.mkdir()
    (shims / "python3.8").symlink_to(shutil.which("false"))
    program("bwrap")
    install = "import shutil, sysconfig; shutil.copy('lib.py', sysconfig.get_path('purelib'))"
    commands = {
        "build_command": [],
        "uninstall_command": [],
        "install_command": ["python install.py"],
    }
    project.configure(environment_type="virtualenv", pythons=["3.8"], **commands)
    project.suite("def track_cost(): return lib.COST * __import__('sys').version_info.minor")
    project.write({"install.py": install})
    project.branch({"lib.py": "COST = 2"})
    env = {"ASVBOT_FETCH_TOOLS": "1", "PATH": f"{shims}{os.pathsep}{os.environ['PATH']}"}
    case = project.compare("--sandbox", env=env).cases["track_cost"]
    assert (case.verdict, case.base, case.head) == ("slower", 8, 16)
