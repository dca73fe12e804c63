from pathlib import Path

import pytest

from asvbot.install.failures import explained
from asvbot.install.requests import Failure
from tests.support.projects import assert_refused

CHATTER = "".join(f"copying file {n}\n" for n in range(300))
PIP = "error: subprocess-exited-with-error\nnote: This error originates from a subprocess\n"


@pytest.mark.parametrize(
    "error, advice",
    [
        ("a.c:1:10: fatal error: geos_c.h: No such file or directory", "headers"),
        ("error: command 'gcc' failed: No such file or directory", "Install a compiler"),
        ("ERROR: No matching distribution found for numpy==1.7", "--python"),
        ("ModuleNotFoundError: No module named 'Cython'", "`matrix`"),
        ("a.c:9:1: error: expected ';'", "what differs on head"),
    ],
)
def test_the_error_is_picked_from_the_output(error, advice):
    failure = Failure(command="make", output=f"{CHATTER}{error}\n{CHATTER}done\n{PIP}")
    lines = str(explained(failure, "head", Path("log"), base_builds=True)).splitlines()
    assert len(lines) < 10 and lines[2].endswith(error) and advice in lines[-2]


@pytest.mark.slow
def test_a_few_lines_and_the_rest_in_the_log(project):
    project.configure(environment_type="uv", build_command=["python lib.py"], install_command=[])
    project.branch({"lib.py": "for n in range(500): print('chatter', n)\nimport cython"})
    done = project.asvbot("compare")
    assert_refused(done, 3, "build of head", "Command: python lib.py", "No module named 'cython'")
    assert len(done.stderr.splitlines()) < 12
    log = Path(done.stderr.rpartition("Log: ")[2].strip()).read_text()
    assert "chatter 250" in log and '"environ": {' not in log
