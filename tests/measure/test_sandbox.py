"""What a pull request's build and benchmarks can reach, among the test's own files and port."""

import socket

import pytest

from asvbot.host import cache as caches
from tests.support.tools import program

ATTEMPTS = """
import os, pathlib, socket
def can(action):
    try:
        action()
        return True
    except OSError:
        return False
def reached(secret, cache):
    slots = map(str, pathlib.Path(cache).glob("environments/*/asv"))
    others = set(slots) - {os.path.dirname(os.environ["ASV_ENV_DIR"])}
    return [name for name, found in {
        "secret": can(pathlib.Path(secret).read_text),
        "token": "a-token" in str(os.environ),
        "supervisor": sum(name.isdigit() for name in os.listdir("/proc")) > 8,
        "other slots": bool(others),
    }.items() if found]
"""


@pytest.mark.slow
def test_the_code_is_confined_and_leaves_nothing_for_later_runs(project, tmp_path):
    program("bwrap")
    secret, cache = tmp_path / "secret", tmp_path / "cache"
    secret.write_text("a-token")
    places = f"{str(secret)!r}, {str(cache)!r}"
    project.configure(
        environment_type="uv",
        build_command=[],
        uninstall_command=[],
        install_command=["python {build_dir}/install.py"],
    )
    install = f"""{ATTEMPTS}
import shutil, sysconfig
assert not reached({places}), reached({places})
shutil.copy("lib.py", sysconfig.get_path("purelib"))
"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        suite = f"""{ATTEMPTS}
import lib
def track_cost():
    assert not reached({places}), reached({places})
    assert not can(lambda: socket.create_connection({server.getsockname()}))
    assert not can(lambda: open(lib.__file__, "a"))
    assert not can(lambda: open({str(project.path / "lib.py")!r}, "a"))
    assert can(lambda: open("own-file", "w")) and can(lambda: open(__file__ + ".data", "w"))
    assert can((pathlib.Path.home() / ".cache/own").mkdir) and "NUMBA_CACHE_DIR" not in os.environ
    (pathlib.Path.home() / ".cache/own").rmdir()
    return lib.COST
"""
        project.write({"install.py": install, "benchmarks/suite.py": suite})
        project.branch({"lib.py": "COST = 2"})
        env = {"ASVBOT_CACHE_DIR": str(cache), "GITHUB_TOKEN": "a-token", "NUMBA_CACHE_DIR": "/opt"}
        done = project.compare("--sandbox", env=env)
    assert done.verdicts == {"track_cost": "slower"}, done.stdout
    kept = [file.read_text() for file in cache.glob("environments/*/commit")]
    assert kept == [done.report.base.commit]


def test_what_was_set_aside_serves_one_stranger_and_nobody_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setenv("ASVBOT_CACHE_DIR", str(tmp_path))
    kept = caches.claim("key", "commit")
    kept.record("commit", "run")
    kept.set_aside()
    kept.lock.release()
    used = caches.claim_disposable("key")
    used.lock.release()
    later = caches.claim("key", "commit"), caches.claim_disposable("key")
    assert used.path == kept.path and kept.path not in (slot.path for slot in later)
