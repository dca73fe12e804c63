"""The workflows that `init` writes, from GitHub's example payloads to the comment."""

import json
import subprocess

import pytest
import uv

from asvbot.action import caching
from asvbot.action.setup import DOORBELL_PATH, WORKFLOW_PATH
from asvbot.config.settings import SETTINGS_PATH
from tests.support.act import Act
from tests.support.environments import python_as_setup_python_has_it
from tests.support.index import pyproject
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
    assert pull.checks_of(stale) == ["cancelled"]
    reports = sorted(act.runs[-1].folder.glob("asvbot-cpu-*/*.json"))
    assert [len(json.loads(file.read_text())["cases"]) for file in reports] == [1, 1]


def test_a_fork_with_no_doorbell_waits_for_its_label_and_not_for_a_gpu(act, github):
    act.runners.remove("self-hosted")
    files = {"lib.py": "COST = 1.0", DOORBELL_PATH: None, ".github/workflows/own.yml": "on: push"}
    pull = act.open(files, is_fork=True)
    act.ring(pull.number, name="own")
    assert "wait for a maintainer" in pull.comment and (pull.checks, pull.status) == (
        ["queued"],
        "pending",
    )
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


def test_a_push_saves_one_cache_which_a_pull_request_only_reads(act, project, github, tmp_path):
    install = "import shutil, sysconfig; shutil.copy('lib.py', sysconfig.get_path('purelib'))"
    commands = {"build_command": [], "uninstall_command": []}
    project.configure(environment_type="uv", install_command=["python install.py"], **commands)
    project.write({"install.py": install})
    pull, cache = act.open(SLOWER), tmp_path / "cache"
    act.env |= {"RUNNER_ENVIRONMENT": "github-hosted", "ASVBOT_CACHE_DIR": cache}
    keys = [f"asvbot-{kind * 8}-{n * 8}-{n * 40}" for kind, n in ("a1", "b2", "a3")]
    keys += ["asvbot-theirs-1", "asvbot-theirs-2"]
    github.state.caches = [{"id": number, "key": key} for number, key in enumerate(keys)]
    assert act.start("push", {"ref": "refs/heads/main"}).process.returncode == 0
    (saved,) = (tmp_path / "caches").iterdir()
    assert saved.name.endswith(project.git.commit("main"))
    assert caching.kind_of(saved.name) and [c["key"] for c in github.state.caches] == keys[1:]
    before = saved.read_bytes()
    slots = sorted(cache.glob("environments/*/asv"))

    pull.send("opened")
    assert pull.comment.startswith("**🔴 Got worse: 1 slower")
    assert len(slots) == 2 and sorted(cache.glob("environments/*/asv")) == slots[:1]
    assert [file.read_bytes() for file in (tmp_path / "caches").iterdir()] == [before]


def test_a_fork_with_twenty_workflows_costs_one_plan(act, project, github):
    workflows = [f".github/workflows/ci-{number}.yml" for number in range(20)]
    project.write(dict.fromkeys(workflows, "on: pull_request"))
    pull = act.open({"lib.py": "COST = 1.0"}, is_fork=True)
    project.git.run("checkout", "--quiet", "main")
    newer = (project.path / DOORBELL_PATH).read_text() + "# Newer"
    project.commit(dict.fromkeys([DOORBELL_PATH, *workflows[:5]], newer))
    act.waits = False
    runs = [act.ring(pull.number, f"ci {number}") for number in range(20)]
    assert not any(run.wait() or run.groups for run in runs) and not github.traffic
    act.waits = True
    pull.send("opened")
    assert "wait for a maintainer" in pull.comment and len(github.traffic) <= 12
    said = "plan: Given the end of .github/workflows/asvbot-doorbell.yml, for contributor/fork:"
    assert f"{said}{pull.branch}. #1, push: Nothing is to run: fork." in act.runs[-1].log


def test_two_events_at_once_take_turns_with_an_apps_token(act):
    pull = act.open(SLOWER)
    act.login, act.waits = "our-app[bot]", False
    pull.say("@asvbot run")
    act.ring(pull.number)
    assert not any(run.wait() for run in act.runs)
    groups = [group for run in act.runs for group in run.groups.values()]
    assert len(groups) >= 3
    assert all(each == {"queue": "max", "group": f"asvbot owner:{pull.branch}"} for each in groups)
    assert pull.comment.startswith("**🔴") and len(pull.replies) == 1
    assert (pull.checks[-1], pull.status) == ("failure", None)


def test_a_merge_queue_gets_its_check_and_by_a_setting_is_measured(act, project, github):
    first, second = (act.open({f"docs/{name}": ""}) for name in "ab")
    first.send("opened")
    ahead = first.enqueue()
    assert first.checks_of(ahead) == ["success"]
    assert second.checks_of(second.enqueue(behind=ahead)) == ["action_required"]
    project.git.run("checkout", "--quiet", "main")
    project.commit({SETTINGS_PATH: "bot.measure_merge_groups = true"})
    first.head = act.open(SLOWER).head  # As if it were slow only once it is merged.
    assert first.checks_of(first.enqueue()) == ["failure"]
    assert "track_cost" in github.state.check_runs[-1]["output"]["summary"]


def test_dependabot_moves_only_the_lock_with_real_installs_and_setup_pythons_python(
    act, project, tmp_path
):
    def lock(*arguments):
        command = [uv.find_uv_bin(), "lock", "--quiet", *arguments]
        subprocess.run(command, cwd=project.path, check=True)
        return (project.path / "uv.lock").read_text()

    python, act.env["LD_LIBRARY_PATH"] = python_as_setup_python_has_it(tmp_path / "python")
    workflow = (project.path / WORKFLOW_PATH).read_text()
    workflow = workflow.replace("step: measure", f"step: measure\n          python: {python}", 1)
    lib = "import six\nCOST = int(six.__version__.split('.')[1])"
    project.configure(environment_type="uv")
    project.write({"pyproject.toml": pyproject(dependencies=["six"]), "lib.py": lib})
    project.write({WORKFLOW_PATH: workflow, SETTINGS_PATH: "[bot]\nshards = 2\nexplain = false"})
    newer, _ = lock("--upgrade-package=six==1.15.0"), lock("--upgrade-package=six==1.12.0")
    pull = act.open({"uv.lock": newer}, author="dependabot[bot]")
    del act.env["COMMAND"]
    pull.send("opened", by="dependabot[bot]")
    assert pull.checks == ["failure"] and "six 1.12.0 → 1.15.0" in pull.comment
    assert "@" not in pull.replies[0].split()[0]
