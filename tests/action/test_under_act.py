"""The workflows that `init` writes, from GitHub's example payloads to the comment."""

import json

import pytest

from asvbot.config.settings import SETTINGS_PATH
from tests.support.act import Act
from tests.support.pulls import SUITE, PullRequest
from tests.support.tools import eventually

pytestmark = pytest.mark.slow

SLOWER, LABEL = {"lib.py": "COST = 2"}, "performance regression"


@pytest.fixture
def act(project, github, examples, tmp_path):
    project.suite(SUITE)
    with Act(project, github, examples, tmp_path) as act:
        project.write({SETTINGS_PATH: "bot.explain = false"})

        def open_pull(files, **traits):
            project.commit()
            return PullRequest(project, github, examples, act, files, **traits)

        act.open = open_pull
        yield act


def test_a_push_cancels_the_run_before_and_its_shards_give_one_verdict(act, project):
    project.suite(f"{SUITE}    def track_other(): return __import__('time').sleep(lib.NAP) or 1")
    project.write(
        {SETTINGS_PATH: "[bot]\nshards = 2\nexplain = false", "lib.py": "COST, NAP = 1, 0"}
    )
    pull = act.open({"lib.py": "COST, NAP = 1, 50"})
    act.waits = False
    pull.send("opened")
    first, stale = act.runs[-1], pull.head
    eventually(lambda: "Listing the suite" in first.log)
    pull.push({"lib.py": "COST, NAP = 2, 0"})
    eventually(lambda: first.remote.get("conclusion") == "cancelled")
    first.cancel()
    assert act.runs[-1].wait() == 0
    assert pull.comment.startswith("**🔴 Got worse: 1 slower") and "1 unchanged" in pull.comment
    assert (pull.checks, pull.status, pull.remote.labels) == (["failure"], "failure", [LABEL])
    assert pull.checks_of(stale) == ["cancelled"] and pull.remote.reactions == []
    reports = sorted(act.runs[-1].folder.glob("asvbot-cpu-*/*.json"))
    assert [len(json.loads(file.read_text())["cases"]) for file in reports] == [1, 1]


def test_a_fork_with_no_doorbell_waits_for_its_label_and_not_for_a_gpu(act, github):
    act.runners.remove("self-hosted")
    pull = act.open({"lib.py": "COST = 1.0"}, is_fork=True)
    act.ring(pull.number, name="Its own workflow")
    assert "wait for a maintainer" in pull.comment and (pull.checks, pull.status) == ([], "pending")
    pull.label("benchmark:gpu")
    bodies = [r.json["body"] for r, _ in github.traffic if r.method == "PATCH" and "comm" in r.path]
    assert bodies[-2].startswith("**⏳ The GPU job") and "1 unchanged" in bodies[-2]
    assert "1 job with no result" in pull.comment and "actions/runs/3" in pull.comment
    assert (pull.checks, pull.status) == (["action_required"], "error")


def test_a_command_and_a_re_run_of_its_failed_jobs(act, github, project):
    pull = act.open(SLOWER, is_draft=True)
    github.fail("PATCH .*/comments", 502, times=100)
    pull.say("@asvbot run backend=numpy")
    (run,) = act.runs
    assert run.process.returncode and "Listing the suite" in run.log and "🔴" not in pull.comment
    github.faults.clear()
    assert run.again().wait() == 0 and "Listing the suite" not in run.log
    assert pull.comment.startswith("**🔴 Got worse: 1 slower") and pull.checks == ["failure"]
    assert len(pull.replies) == 1


def test_a_push_installs_the_action_and_saves_what_a_pull_request_only_reads(
    act, project, tmp_path
):
    install = "import shutil, sysconfig; shutil.copy('lib.py', sysconfig.get_path('purelib'))"
    commands = {"build_command": [], "uninstall_command": []}
    project.configure(environment_type="uv", install_command=["python install.py"], **commands)
    project.write({"install.py": install})
    pull, cache = act.open(SLOWER), tmp_path / "cache"
    act.env |= {"RUNNER_ENVIRONMENT": "github-hosted", "ASVBOT_CACHE_DIR": cache}
    command = act.env.pop("COMMAND")
    assert act.start("push", {"ref": "refs/heads/main"}).process.returncode == 0
    (saved,) = (tmp_path / "caches").iterdir()
    assert saved.name.endswith(project.git.commit("main"))
    before = saved.read_bytes()
    slots = sorted(cache.glob("environments/*/asv"))

    act.env["COMMAND"] = command
    pull.send("opened")
    assert pull.comment.startswith("**🔴 Got worse: 1 slower")
    assert len(slots) == 2 and sorted(cache.glob("environments/*/asv")) == slots[:1]
    assert [file.read_bytes() for file in (tmp_path / "caches").iterdir()] == [before]
