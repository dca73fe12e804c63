"""Runs a repository's workflows, and action.yml, under act: a real runner, here with no Docker.

GitHub's own actions need its servers, so small ones that copy folders stand in for them.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import yaml

from asvbot.action.setup import DOORBELL_PATH, WORKFLOW_PATH
from asvbot.github.standin.state import Account
from tests.support.github import REPO
from tests.support.projects import ROOT
from tests.support.tools import program

ACTION = "owner/asvbot@" + "a" * 40
# In place of the installation. act gives every job one token, cannot re-run failed jobs, and has
# no concurrency groups.
COMMAND = """#!/bin/bash
kept="$RUN_FOLDER/passed-$GITHUB_JOB-$4-${ASVBOT_SHARD%/*}"
if [ -e "$kept" ]; then cat "$kept" >> "$GITHUB_OUTPUT"; exit; fi
if [ -n "$CONCURRENCY" ]; then
  echo "$CONCURRENCY" > "$RUN_FOLDER/concurrency-$GITHUB_JOB"
  exec 9> "$RUN_FOLDER/../group-$(echo "$CONCURRENCY" | grep group | md5sum | head -c 32)"
  flock 9
fi
GITHUB_TOKEN="$GITHUB_JOB" "$PYTHON" "$@" && cp "$GITHUB_OUTPUT" "$kept"
"""
STAND_INS = {
    "actions/setup-python": """[ -n "$COMMAND" ] || exit 0
        install -D "$COMMAND" "$RUNNER_TEMP/asvbot/bin/python"
        touch "$RUNNER_TEMP"/asvbot/has-{posting,measuring} """,
    "actions/upload-artifact": """[ -e "$path" ] || exit 0
        rm -rf "$RUN_FOLDER/$name"; cp -r "$path" "$RUN_FOLDER/$name" """,
    "actions/download-artifact": 'mkdir -p "$path"; cp "$RUN_FOLDER"/$pattern/* "$path"',
    "actions/cache/restore": """rm -rf "$path"
        found=$(ls -t "$CACHES/$key" "$CACHES/$restore_keys"* 2>/dev/null | head -1) || true
        [ -z "$found" ] || tar -xPf "$found"
        [ ! -e "$CACHES/$key" ] || echo cache-hit=true >> "$GITHUB_OUTPUT" """,
    "actions/cache/save": 'tar --posix -cPf "$CACHES/$key" "$path"',
}
INPUTS = ["path", "name", "pattern", "key", "restore-keys"]


def write_stand_ins(folder):
    """Returns act's flags for them, and for our own action."""
    flags = {ACTION: folder / "asvbot"}
    ignored = shutil.ignore_patterns(".*", "tests", "docs", "__pycache__")
    shutil.copytree(ROOT, flags[ACTION], ignore=ignored)
    for name, pin in re.findall(r"uses: (\S+)@(\w+)", (ROOT / "action.yml").read_text()):
        repository = "/".join(name.split("/")[:2])
        flags[f"{repository}@{pin}"] = folder / repository
        env = {each.replace("-", "_"): f"${{{{ inputs.{each} }}}}" for each in INPUTS}
        step = {"id": "it", "shell": "bash", "env": env, "run": STAND_INS[name]}
        action = {
            "name": name,
            "inputs": {each: {"default": ""} for each in INPUTS},
            "outputs": {"cache-hit": {"value": "${{ steps.it.outputs.cache-hit }}"}},
            "runs": {"using": "composite", "steps": [step]},
        }
        (folder / name).mkdir(parents=True)
        (folder / name / "action.yml").write_text(yaml.safe_dump(action))
    return [f"--local-repository={name}={path}" for name, path in flags.items()]


class Act(ExitStack):
    def __init__(self, project, github, examples, folder):
        super().__init__()
        program("bwrap")
        self.project, self.github, self.examples, self.folder = project, github, examples, folder
        self.flags = write_stand_ins(folder / "actions")
        self.runners, self.env = ["ubuntu-latest", "self-hosted"], {"COMMAND": folder / "command"}
        self.runs, self.waits, self.login = [], True, "github-actions[bot]"
        (folder / "command").write_text(COMMAND)
        (folder / "caches").mkdir()
        assert project.asvbot("init", f"--action={ACTION}").returncode == 0

    def send(self, name, payload):
        """As GitHub would, by the triggers in the default branch's files."""
        if name != "pull_request":
            self.start(name, payload)
        elif self.start(name, payload, DOORBELL_PATH).wait() == 0:
            self.ring(payload["pull_request"]["number"])

    def ring(self, number, name="asvbot doorbell"):
        return self.start("workflow_run", self.github.ring(self.examples, number, name))

    def start(self, event, payload, path=WORKFLOW_PATH):
        text = self._workflow(path)
        workflow = yaml.safe_load(text)
        trigger = workflow[True][event]  # YAML reads `on` as true.
        types = event != "schedule" and trigger.get("types")
        assert not types or payload["action"] in types
        for name, job in workflow["jobs"].items():
            account = Account(self.login, job.get("permissions", {}))
            self.github.state.accounts[name] = account
        copied = r"\g<0>    env:\n      CONCURRENCY: >-\n        ${{ toJSON(\1) }}\n"
        text = re.sub(r"    concurrency: >-\n +\$\{\{ (.*\n.*\n.*) }}\n", copied, text)
        run = Run(self, event, payload, text)
        self.runs.append(run)
        self.callback(run.cancel)
        if self.waits:
            run.wait()
        return run

    def _workflow(self, path):
        return self.project.git.read("main", path)


class Run:
    def __init__(self, act, event, payload, workflow):
        self.act, self.event, self.attempt = act, event, 0
        self.remote = {"id": len(act.runs) + 1, "status": "in_progress"}
        act.github.state.workflow_runs.append(self.remote)
        self.folder = act.folder / f"run-{self.remote['id']}"
        (self.folder / "empty").mkdir(parents=True)
        (self.folder / "event.json").write_text(json.dumps(payload))
        (self.folder / "workflow.yml").write_text(workflow)
        self.again()

    def again(self):
        """Runs the jobs that have not passed. The others keep their outputs."""
        act, folder, self.attempt = self.act, self.folder, self.attempt + 1
        env = {
            "GITHUB_API_URL": act.github.url,
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": REPO,
            "GITHUB_RUN_ID": self.remote["id"],
            "GITHUB_RUN_ATTEMPT": self.attempt,
            "SHA_REF": act.project.git.commit("main"),
            "RUN_FOLDER": folder,
            "CACHES": act.folder / "caches",
            "PYTHON": sys.executable,
            **act.env,
        }
        command = [
            program("act"),
            self.event,
            "-W",
            folder / "workflow.yml",
            "-C",
            folder / "empty",
        ]
        command += ["-e", folder / "event.json", "--secret=GITHUB_TOKEN=app-token", *act.flags]
        command += ["--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-"]
        command += ["--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1"]
        command += [f"--action-cache-path={folder}/act", "--concurrent-jobs=1"]
        command += [f"--platform={runner}=-self-hosted" for runner in act.runners]
        command += [f"--env={name}={value}" for name, value in env.items()]
        own = {f"XDG_{kind}_HOME": str(act.folder) for kind in ("CONFIG", "CACHE")}
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **own, "ACT_DISABLE_VERSION_CHECK": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    @property
    def groups(self):
        """By job, what its `concurrency` came to."""
        files = self.folder.glob("concurrency-*")
        return {file.name.partition("-")[2]: json.loads(file.read_text()) for file in files}

    def wait(self):
        status = self.process.wait(300)
        self.remote["status"] = "completed"
        print(self.log)
        return status

    def cancel(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)
