"""The stand-in, with a record of its traffic and a way to make it fail."""

import copy
import re
from contextlib import contextmanager

from asvbot.github.client import Access
from asvbot.github.standin.payloads import Payloads
from asvbot.github.standin.server import serving
from asvbot.github.standin.state import Account, State, now
from asvbot.github.standin.wire import Reply

REPO = "owner/lib"
ACCOUNTS = {
    "app-token": Account("github-actions[bot]"),
    "user-token": Account("bench-account"),
    "comment-token": Account("github-actions[bot]", {"pull-requests": "write"}),
    "read-only-token": Account("github-actions[bot]", {}),
}


class GitHub:
    def __init__(self, project):
        self.state = State(REPO, project.git, dict(ACCOUNTS))
        self.state.roles |= {"maintainer": "write", "triager": "triage"}
        self.traffic = []
        self.faults = []

    @classmethod
    @contextmanager
    def serving(cls, project):
        github = cls(project)
        with serving(github.state, github._intercept) as github.url:
            yield github

    def open_pull(self, branch="feature"):
        return self.state.open_pull("A change", "main", branch)

    def ring(self, examples, number, name="asvbot doorbell"):
        """The payload for the end of a workflow that a pull request has run."""
        pull, payload = self.state.pulls[number], copy.deepcopy(examples["workflow_run"][0])
        run = {"id": 1000 + len(self.state.workflow_runs), "name": name, "event": "pull_request"}
        run |= {"head_branch": pull.head, "head_sha": self.state.git.commit(pull.head)}
        run |= {"path": f".github/workflows/{name.replace(' ', '-')}.yml"}
        run |= {"source": self.state.source_of(pull), "created_at": now()}
        self.state.workflow_runs.append(run)
        payload["workflow_run"] |= Payloads(self.state, self.url).workflow_run(run)
        payload["repository"] |= {"full_name": REPO, "clone_url": str(self.state.git.path)}
        return payload | {"action": "completed"}

    def access(self, token="app-token"):
        return Access(token, self.url, patience=0)

    def env(self, token="app-token"):
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": token}

    def fail(self, method, status, times=1, after_effect=False):
        """`method` is a pattern for it and the path. A status of None drops the connection."""
        self.faults += [(method, status, after_effect)] * times

    def _intercept(self, request, api):
        if self.faults and re.match(self.faults[0][0], f"{request.method} {request.path}"):
            _, status, after_effect = self.faults.pop(0)
            if after_effect:
                api(request)
            return status and Reply(status, {"message": "Server Error"})
        self.traffic.append((request, api(request)))
        return self.traffic[-1][1]
