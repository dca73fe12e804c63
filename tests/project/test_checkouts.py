"""A build sees what it would in a full clone."""

import base64
import http.server
import json
import os
import shutil
import threading

import pytest

from asvbot.commands.job import Job
from asvbot.config.options import Options
from asvbot.errors import AsvbotError
from asvbot.git import Repository
from asvbot.host.toolbox import Toolbox
from asvbot.project.checkouts import Checkouts
from tests.support.projects import Project, assert_refused

LOCAL = ("-c", "protocol.file.allow=always")
LOGIN = f"Basic {base64.b64encode(b'x:secret').decode()}"
FROM_FILE = "import pathlib\nCOST = int(pathlib.Path(__file__).with_name({!r}).read_text())"


def add_submodule(project, url, name="part"):
    project.git.run(*LOCAL, "submodule", "--quiet", "add", "--", url, name)


def cloned(project, path, *options):
    project.git.run("clone", "--quiet", *options, project.path.as_uri(), str(path))
    project.path, project.git = path, Repository(path)


@pytest.fixture
def part(tmp_path):
    part = Project(tmp_path / "part")
    part.commit()
    return part


@pytest.fixture
def lfs(project, monkeypatch):
    toolbox = Toolbox(os.environ, project.path)
    assert not toolbox.provide("git-lfs")
    monkeypatch.setenv("PATH", toolbox.path)
    project.git.run("lfs", "install", "--local", "--skip-repo")
    project.git.run("lfs", "track", "*.bin")
    project.write({"lib.py": FROM_FILE.format("cost.bin")})


@pytest.mark.parametrize("how", ["shallow", "uncommitted"])
def test_tags_are_there(project, tmp_path, how):
    describe = "['git', 'describe', '--tags', '--abbrev=0'], cwd=os.path.dirname(__file__)"
    project.commit(
        {"lib.py": f"import os, subprocess\nCOST = int(subprocess.check_output({describe}))"}
    )
    project.git.run("tag", "7")
    project.branch()
    if how == "shallow":
        cloned(project, tmp_path / "ci", "--depth=1")

    assert project.values("main", *["--uncommitted"] * (how != "shallow")) == {"track_cost": (7, 7)}


def test_each_side_has_its_own_nested_submodules(project, part, tmp_path):
    middle = Project(tmp_path / "middle")
    add_submodule(middle, "../part")
    middle.commit()
    add_submodule(project, "../middle", "middle")
    project.branch({"lib.py": "from middle.part.lib import COST"})
    project.git.run("branch", "--force", "main")
    part.commit({"lib.py": "COST = 2"})
    for each in (middle, project):
        each.git.run(*LOCAL, "submodule", "--quiet", "update", "--remote")
        each.commit()
    cloned(project, tmp_path / "ci")

    assert project.values("main") == {"track_cost": (1, 2)}


def test_uncommitted_edits_in_a_submodule_are_refused(project, part):
    add_submodule(project, str(part.path), "a part")
    project.branch()
    project.write({"a part/lib.py": "COST = 2"})

    assert_refused(
        project.asvbot("compare", "--uncommitted"), 2, "submodule a part has uncommitted"
    )


def test_a_strangers_submodule_cannot_read_this_machines_repositories(project, part, tmp_path):
    trusted = project.commit()
    add_submodule(project, str(part.path))
    head = project.commit()
    cloned(project, tmp_path / "ci")
    Checkouts(project.git).whole(project.git, head, tmp_path / "own")

    with pytest.raises(AsvbotError, match="Could not fetch the submodule part"):
        Checkouts(project.git, trusted).whole(project.git, head, tmp_path / "strangers")


@pytest.mark.slow
def test_only_the_two_commits_lfs_files_are_fetched(project, lfs, tmp_path, monkeypatch):
    project.commit({"cost.bin": "9", "docs/film.bin": "long"})
    project.write({"cost.bin": "1"})
    project.branch({"cost.bin": "2"})
    with monkeypatch.context() as patch:
        patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
        cloned(project, tmp_path / "ci")

    assert project.values("main") == {"track_cost": (1, 2)}
    kept = (project.path / ".git/lfs/objects").glob("*/*/*")
    assert sorted(each.read_text() for each in kept) == ["1", "2"]


class _Private(http.server.SimpleHTTPRequestHandler):
    """git's plain protocol, and Git LFS's batch API, for those who have the login."""

    def parse_request(self):
        if (is_valid := super().parse_request()) and self.headers["Authorization"] != LOGIN:
            return self.send_error(403)
        return is_valid

    def do_POST(self):
        objects = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["objects"]
        store = f"http://{self.headers['Host']}{self.path.partition('/info/')[0]}/lfs/objects"
        for each in objects:
            oid = each["oid"]
            each["actions"] = {"download": {"href": f"{store}/{oid[:2]}/{oid[2:4]}/{oid}"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.git-lfs+json")
        self.end_headers()
        self.wfile.write(json.dumps({"objects": objects}).encode())


@pytest.mark.slow
def test_a_job_fetches_a_private_repositorys_submodules_and_lfs_files(project, part, lfs, tmp_path):
    add_submodule(project, "../part")
    project.git.run("config", "--file=.gitmodules", "submodule.part.url", "../part.git")
    times_part = "\nfrom part.lib import COST as more\nCOST *= more"
    project.write({"cost.bin": "1", "lib.py": FROM_FILE.format("cost.bin") + times_part})
    project.branch()
    part.commit({"lib.py": "COST = 3"})
    project.git.run(*LOCAL, "submodule", "--quiet", "update", "--remote")
    project.git.run("update-ref", "refs/pull/1/head", head := project.commit({"cost.bin": "2"}))
    for name, each in {"lib.git": project, "part.git": part}.items():
        each.git.run("update-server-info")
        shutil.copytree(each.path / ".git", tmp_path / "served" / name)

    def handler(*arguments):
        return _Private(*arguments, directory=tmp_path / "served")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}/"
        login = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": f"http.{host}.extraheader"}
        login["GIT_CONFIG_VALUE_0"] = f"Authorization: {LOGIN}"
        job = Job("o/lib", 1, f"{host}lib.git", "main", head, credentials=login)
        report = job.run(Options(sandbox=bool(shutil.which("bwrap"))))
        server.shutdown()

    assert [(case.base, case.head) for case in report.cases] == [pytest.approx((1, 6))]
