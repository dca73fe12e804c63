"""One pull request on the stand-in, and GitHub's example payloads made to be about it."""

import copy
import itertools
from datetime import UTC, datetime, timedelta

from asvbot.git import FIXED_IDENTITY
from asvbot.github.board import Board
from tests.support.github import REPO

SUITE = """
    def track_cost(backend): return lib.COST
    track_cost.params, track_cost.param_names = ["numpy", "cub"], ["backend"]
"""
_SECONDS = itertools.count(1)


def moment():
    """Each a second after the last, and after anything that the bot has seen so far."""
    return (datetime.now(UTC) + timedelta(seconds=next(_SECONDS))).strftime("%Y-%m-%dT%H:%M:%SZ")


class PullRequest:
    def __init__(self, project, github, examples, way, files, **traits):
        self.project, self.state, self.examples, self.way = project, github.state, examples, way
        self.branch = f"change-{len(self.state.pulls)}"
        project.git.run("checkout", "--quiet", "-B", self.branch, "main")
        self.head = project.commit({f"docs/{self.branch}": "", **files})
        self.number = github.open_pull(self.branch)
        self.remote = self.state.pulls[self.number]
        vars(self.remote).update(traits)

    def event(self, action, by="maintainer", name="pull_request"):
        wanted = "pull_request" if name == "pull_request" else "issue"
        payload = next(e for e in self.examples[name] if e["action"] == action)
        payload = copy.deepcopy(payload)
        payload["repository"]["full_name"], payload["sender"]["login"] = REPO, by
        payload[wanted]["number"] = self.number
        payload["comment" if name == "issue_comment" else wanted]["updated_at"] = moment()
        if name == "pull_request":
            payload[wanted]["head"]["sha"] = self.head
        else:
            payload["issue"]["pull_request"] = {"url": "https://github.example"}
        return payload

    def note(self, event, by="maintainer", **more):
        self.state.add_event(self.number, event, by, **{"created_at": moment(), **more})

    def send(self, action, **details):
        if action in ("reopened", "ready_for_review", "closed"):
            self.note(action)
        self.way.send("pull_request", payload := self.event(action, **details))
        return payload

    def push(self, files, force=False):
        if force:
            self.project.git.run("reset", "--quiet", "--hard", "main")
        self.head = self.project.commit(files)
        if force:
            self.note("head_ref_force_pushed", commit_id=self.head)
        return self.send("synchronize")

    def label(self, name, by="maintainer"):
        self.remote.labels += {name} - set(self.remote.labels)
        self.note("labeled", by, label=name)
        self.way.send("pull_request", self.event("labeled", by) | {"label": {"name": name}})

    def say(self, text, by="maintainer", editing=None, at=None):
        payload = self.event("edited" if editing else "created", by, "issue_comment")
        comment = editing or self.state.add_comment(self.number, by, text)
        payload |= {"changes": {"body": {"from": comment.body}}} if editing else {}
        comment.body = text
        payload["comment"] |= {"id": comment.id, "body": text} | ({"updated_at": at} if at else {})
        self.way.send("issue_comment", payload)
        return comment

    def enqueue(self, behind=None):
        """Returns the merge group's commit. `behind` is that of the group ahead."""
        git = self.project.git
        parent = behind or git.commit("main")
        branch = f"gh-readonly-queue/main/pr-{self.number}-{parent}"
        git.run("checkout", "--quiet", "-B", branch, parent)
        git.run("merge", "--quiet", "--no-ff", "--no-edit", self.head, env=FIXED_IDENTITY)
        payload = copy.deepcopy(self.examples["merge_group"][0])
        group = {"head_sha": git.commit("HEAD"), "head_ref": f"refs/heads/{branch}"}
        payload["merge_group"] |= group | {"base_sha": parent}
        payload["repository"]["full_name"] = REPO
        self.way.send("merge_group", payload)
        return group["head_sha"]

    def _ours(self):
        return [c for c in self.state.comments if c.pull == self.number and "[bot]" in c.author]

    @property
    def comment(self):
        """Our one comment's text, or None."""
        (body,) = [c.body for c in self._ours() if Board.read(c.body)] or [None]
        return body

    @property
    def replies(self):
        return [c.body for c in self._ours() if not Board.read(c.body)]

    @property
    def status(self):
        states = [each["state"] for each in self.state.statuses if each["sha"] == self.head]
        return states[-1] if states else None

    @property
    def checks(self):
        return self.checks_of(self.head)

    def checks_of(self, commit):
        runs = (run for run in self.state.check_runs if run["head_sha"] == commit)
        return [run.get("conclusion", run["status"]) for run in runs]
