"""A real `asvbot serve` and its workers, on loopback."""

import hmac
import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import ExitStack

import requests
from filelock import FileLock

from tests.support.github import REPO
from tests.support.tools import eventually

SECRET = "a shared secret"


class Service(ExitStack):
    def __init__(self, github, folder, database=None, **credentials):
        super().__init__()
        self.github, self.folder = github, folder
        self.database = database or str(folder / "jobs.sqlite")
        self.credentials = {"GITHUB_API_URL": github.url, **(credentials or github.env())}
        # A worker waits for this, so jobs stay queued until `settle`.
        self.hold = FileLock(folder / "first/worker.lock")

    def start_server(self):
        env = {**self.credentials, "ASVBOT_WEBHOOK_SECRET": SECRET}
        flags = ["serve", "--repo", REPO, "--port=0", "--public-url=https://bot.example"]
        self.server, log = self._start(flags, env)
        self.url = eventually(lambda: re.search(r"Listening on (\S+)", log.read_text()))[1]
        return self.server

    def start_worker(self, backends, name="first", **env):
        env["ASVBOT_CACHE_DIR"] = str(self.folder / name)
        return self._start(["worker", "--backends", backends, "--name", name], env)[0]

    def _start(self, flags, env):
        log = self.folder / f"{uuid.uuid4().hex}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", "asvbot", *flags, "--database", self.database],
                env={**os.environ, **env},
                stdout=file,
                stderr=file,
            )
        self.callback(lambda: (process.kill(), process.wait(), print(log.read_text())))
        return process, log

    def post(self, name, body, delivery=None, secret=SECRET, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers["X-Hub-Signature-256"] = (
            "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        )
        headers |= {"X-GitHub-Event": name, "X-GitHub-Delivery": delivery or uuid.uuid4().hex}
        return requests.post(f"{self.url}/webhook", body, headers=headers)

    def busy(self, queue=r"\w+"):
        pattern = rf'queue="{queue}",state="(?:queued|running)"}} (\S+)'
        return sum(map(float, re.findall(pattern, requests.get(f"{self.url}/metrics").text)))

    def send(self, name, payload):
        if not self.hold.is_locked:
            self.hold.acquire()
        assert self.post(name, payload).ok
        eventually(lambda: not self.busy("github"), pause=0.2)

    def settle(self):
        self.hold.release(force=True)
        eventually(lambda: not self.busy(), pause=0.5)
