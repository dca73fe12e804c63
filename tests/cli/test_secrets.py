"""With no flag, a stranger's code and a log get none of the user's secrets."""

import base64
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

from asvbot.host.credentials import redacted, without_logins
from tests.support.github import REPO
from tests.support.projects import assert_refused
from tests.support.tools import program

PASSWORD = "hunter%402x"
INDEX = f"http://me:{PASSWORD}@127.0.0.1:9/simple"


@pytest.fixture
def fork(project, github):
    def open_pull():
        project.branch({"lib.py": "COST = 1.0"})
        github.state.pulls[github.open_pull()].is_fork = True

    return open_pull


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://me:p@ss@host/a@b", "at https://****@host/a@b"),
        ("'https://token@host', http://a:b@c", "'https://****@host', http://****@c"),
        (
            "ssh://git@host/x https://host/@scope me@host",
            "ssh://git@host/x https://host/@scope me@host",
        ),
    ],
)
def test_a_login_in_an_address_is_masked(text, shown):
    assert redacted(text) == shown and without_logins(text) == shown.replace("****@", "")


def test_a_fork_is_refused_where_there_is_no_sandbox(project, github, fork, tmp_path):
    fork()
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    done = project.asvbot("pr", 1, "--repo", REPO, env=github.env() | {"PATH": str(programs)})
    assert_refused(done, 2, "from a fork", "bubblewrap")
    assert github.state.comments == []


@pytest.mark.slow
def test_a_fork_gets_neither_home_nor_token_nor_login(project, github, fork, tmp_path):
    program("bwrap")
    (home := tmp_path / "home").mkdir()
    (home / "notes").write_text("private")
    project.suite(
        f"""
        import glob, os
        def track_cost():
            assert not os.path.exists({str(home / "notes")!r})
            assert os.environ["PIP_INDEX_URL"] == "http://127.0.0.1:9/simple"
            assert len(glob.glob("/proc/[0-9]*")) < 9
            return lib.COST
        """
    )
    fork()
    env = github.env() | {"HOME": str(home), "PIP_INDEX_URL": INDEX}
    done = project.asvbot("pr", 1, "--repo", REPO, env=env)
    assert done.returncode == 0, done.stdout


def assert_unwritten(folder, *texts):
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    assert not [
        file for file in files if b"hunter" in file.read_bytes() and "site-p" not in str(file)
    ]
    assert not any("hunter" in text for text in texts)


def test_what_a_case_prints_of_a_secret_is_masked(project, tmp_path):
    project.suite(
        """
        import os, urllib.parse
        def track_cost(): return lib.COST
        def track_tells():
            url = os.environ["UV_INDEX_URL"]
            password = urllib.parse.unquote(urllib.parse.urlsplit(url).password)
            raise ValueError(url, password, os.environ["MY_TOKEN"])
        """
    )
    project.branch()
    env = {"UV_INDEX_URL": INDEX, "MY_TOKEN": "hunter-token", "ASVBOT_CACHE_DIR": f"{tmp_path}/c"}
    done = project.compare("--pass-env=MY_TOKEN", "--verbose", env=env)
    assert "'http://****@127.0.0.1:9/simple', '****', '****'" in done.cases["track_tells"].detail
    assert_unwritten(tmp_path / "c", done.stdout, done.stderr, project.report_file.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--sandbox"]], ids=["plain", "sandbox"])
def test_a_failed_build_has_the_password_in_no_command_line_or_log(project, tmp_path, flags):
    (programs := tmp_path / "bin").mkdir()
    (programs / "bwrap").write_text(
        f'#!/bin/sh\necho "$@" >>{tmp_path}/commands\nexec {program("bwrap")} "$@"'
    )
    (programs / "bwrap").chmod(0o755)
    (tmp_path / "commands").touch()
    project.configure(environment_type="uv", build_command=[], install_command=["python lib.py"])
    project.branch({"lib.py": "import os; raise SystemExit(os.environ['PIP_EXTRA_INDEX_URL'])"})
    env = {"PIP_EXTRA_INDEX_URL": INDEX, "PIP_RETRIES": "0", "ASVBOT_CACHE_DIR": f"{tmp_path}/c"}
    done = project.asvbot("compare", *flags, env=env | {"PATH": f"{programs}:{os.environ['PATH']}"})
    assert_refused(done, 3, "The build of")
    log = Path(done.stderr.rpartition("Log: ")[2].strip()).read_text()
    # Every command is in the log, so a masked login there would have been on a command line.
    commands = re.findall(r"Running '.*", log)
    assert commands and not any("@127.0.0.1" in each for each in commands)
    assert_unwritten(tmp_path / "c", done.stderr, (tmp_path / "commands").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("option", ["", "--no-cache-dir"], ids=["through uv", "pip itself"])
def test_an_index_gets_its_login_though_no_address_has_it(project, option):
    logins = []

    class Index(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_response(404 if logins[-1] else 401)
            self.end_headers()

    commands = [f"python -m pip install {option} six", "python install.py"]
    project.configure(environment_type="uv", build_command=[], install_command=commands)
    install = "import os, shutil, sysconfig; shutil.copy('lib.py', sysconfig.get_path('purelib'))"
    project.write({"install.py": f"{install}\nassert 'hunter' not in str(os.environ)"})
    project.branch()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever).start()
        index = INDEX.replace(":9/", f":{server.server_port}/")
        done = project.asvbot("list", env={"PIP_EXTRA_INDEX_URL": index})
        server.shutdown()
    assert done.returncode == 0, done.stderr
    assert "Basic " + base64.b64encode(b"me:hunter@2x").decode() in logins
