"""Runs the workflow that `asvbot init` writes, and action.yml, as GitHub Actions would.

It follows their conditions, permissions, matrices, outputs, artifacts and concurrency groups.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import yaml

from asvbot.action import steps
from asvbot.errors import AsvbotError
from tests.support.github import REPO
from tests.support.projects import ROOT


class Context(dict):
    def __getattr__(self, name):
        value = self.get(name)
        return Context(value) if isinstance(value, dict) else Context() if value is None else value


def evaluate(expression, context):
    functions = {
        "fromJSON": json.loads,
        "always": lambda: True,
        "contains": lambda text, part: part in text.lower(),
    }
    names = {name: Context(value) for name, value in context.items()}
    return eval(expression.replace("&&", "and").replace("||", "or"), functions, names)


def fill(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda m: str(evaluate(m[1].strip(), context) or ""), text)


class Actions:
    def __init__(self, project, github, folder):
        assert project.asvbot("init", "--action=owner/asvbot@" + "a" * 40).returncode == 0
        self.workflow = yaml.safe_load((project.path / ".github/workflows/asvbot.yml").read_text())
        self.action = yaml.safe_load((ROOT / "action.yml").read_text())
        self.github, self.folder = github, folder
        self.waiting, self.summary, self.errors = [], folder / "summary.md", []
        # Quicker than the step's own command line, which one test uses.
        self.in_process = True

    def send(self, name, payload, attempt=1):
        """Runs `plan`, and leaves the rest for `settle`."""
        name = name.replace("pull_request", "pull_request_target")
        if payload["action"] not in self.workflow[True][name]["types"]:  # YAML reads `on` as true.
            return
        run = {"github": {"event": payload, "event_name": name, "attempt": attempt}, "needs": {}}
        artifacts = Path(tempfile.mkdtemp(dir=self.folder))
        for job in self._jobs("plan", run):
            run["needs"]["plan"] = {"outputs": self._run(*job, artifacts)}
        measuring = self._jobs("measure", run)
        for job, context in measuring + self._jobs("stop", run):
            group = fill(job["concurrency"]["group"], context)
            for _, earlier, _ in self.waiting:
                earlier[:] = [
                    (j, c) for j, c in earlier if fill(j["concurrency"]["group"], c) != group
                ]
        self.waiting.append((run, measuring, artifacts))

    def settle(self, tamper=lambda artifacts: None):
        """The newest run ends first, so that the older ones are late."""
        while self.waiting:
            run, measuring, artifacts = self.waiting.pop()
            for job in measuring:
                self._run(*job, artifacts)
            tamper(artifacts)
            for job in self._jobs("publish", run):
                self._run(*job, artifacts)

    def _jobs(self, name, run):
        job = self.workflow["jobs"][name]
        if not evaluate(job["if"], run):
            return []
        matrix = job.get("strategy", {}).get("matrix", {}).get("hardware")
        kinds = evaluate(matrix[3:-2].strip(), run) if matrix else [""]
        return [(job, {**run, "matrix": {"hardware": kind}}) for kind in kinds]

    def _run(self, job, context, artifacts):
        (use,) = job["steps"]
        temp = Path(tempfile.mkdtemp(dir=self.folder))
        (temp / "asvbot").symlink_to(sys.prefix)  # In place of the installation.
        token = "app-token" if "write" in job["permissions"].values() else "read-only-token"
        context = {**context, "github": {**context["github"], "token": token}}
        defaults = {name: spec.get("default") for name, spec in self.action["inputs"].items()}
        inputs = {name: fill(text, context) for name, text in (defaults | use["with"]).items()}
        context |= {"inputs": inputs, "runner": {"temp": str(temp)}}
        for step in self.action["runs"]["steps"]:
            if evaluate(step.get("if", "True"), context):
                if "download-artifact" in step.get("uses", ""):
                    shutil.copytree(artifacts, fill(step["with"]["path"], context))
                elif "upload-artifact" in step.get("uses", ""):
                    shutil.copytree(
                        fill(step["with"]["path"], context), artifacts, dirs_exist_ok=True
                    )
                elif step.get("id") == "asvbot":
                    context["steps"] = {"asvbot": {"outputs": self._step(step, context, temp)}}
        outputs = {n: fill(spec["value"], context) for n, spec in self.action["outputs"].items()}
        context["steps"] = {use.get("id"): {"outputs": outputs}}
        return {name: fill(text, context) for name, text in job.get("outputs", {}).items()}

    def _step(self, step, context, temp):
        (temp / "event.json").write_text(json.dumps(context["github"]["event"]))
        (temp / "output").touch()
        env = {name: fill(text, context) for name, text in step["env"].items()} | {
            "GITHUB_API_URL": self.github.url,
            "GITHUB_EVENT_NAME": context["github"]["event_name"],
            "GITHUB_EVENT_PATH": f"{temp}/event.json",
            "GITHUB_OUTPUT": f"{temp}/output",
            "GITHUB_REPOSITORY": REPO,
            "GITHUB_RUN_ATTEMPT": str(context["github"]["attempt"]),
            "GITHUB_RUN_ID": "7",
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "RUNNER_TEMP": str(temp),
        }
        with mock.patch.dict(os.environ, env):
            try:
                if self.in_process:
                    getattr(steps, env["ASVBOT_STEP"])()
                else:
                    subprocess.run(["bash", "-ec", step["run"]], check=True, cwd=temp)
            except AsvbotError as error:
                self.errors.append(str(error))
        return dict(line.split("=", 1) for line in (temp / "output").read_text().splitlines())
