"""The stand-in's replies, with every field that GitHub's OpenAPI description requires."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from asvbot.github.standin.state import Comment, PullRequest, State, now

Json = dict[str, Any]


def _each(names: str, value: Any) -> Json:
    return dict.fromkeys(names.split(), value)


def _links(url: str, names: str) -> Json:
    """Links that the schema requires, and that the stand-in does not serve."""
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _identity(kind: str, number: int, url: str) -> Json:
    return {"id": number, "node_id": f"{kind}_{number}", "url": url, "html_url": url}


@dataclass(frozen=True)
class Payloads:
    state: State
    root: str

    @property
    def _repo_url(self) -> str:
        return f"{self.root}/repos/{self.state.full_name}"

    @property
    def _owner(self) -> Json:
        return self.user(self.state.full_name.partition("/")[0])

    def user(self, login: str) -> Json:
        url = f"{self.root}/users/{quote(login)}"
        return {
            **_identity("U", zlib.crc32(login.encode()), url),
            **_links(url, "avatar events followers following gists organizations"),
            **_links(url, "received_events repos starred subscriptions"),
            "login": login,
            "type": "Bot" if login.endswith("[bot]") else "User",
            "gravatar_id": "",
            "site_admin": False,
        }

    def profile(self, login: str) -> Json:
        return {
            **self.user(login),
            **_each("bio blog company email hireable location name", None),
            **_each("followers following public_gists public_repos", 0),
            **_each("created_at updated_at", self.state.created_at),
        }

    def repository(self) -> Json:
        url = self._repo_url
        return {
            **_identity("R", 1, url),
            **_links(url, "archive assignees blobs branches collaborators comments commits"),
            **_links(url, "compare contents contributors deployments downloads events forks"),
            **_links(url, "git_commits git_refs git_tags hooks issue_comment issue_events issues"),
            **_links(url, "keys labels languages merges milestones notifications pulls releases"),
            **_links(url, "stargazers statuses subscribers subscription tags teams trees"),
            **_each("clone_url git_url ssh_url svn_url", self.state.git.path.as_uri()),
            **_each("description homepage language license mirror_url", None),
            **_each("archived disabled fork has_discussions has_downloads", False),
            "private": self.state.is_private,
            **_each("has_issues has_pages has_projects has_wiki", False),
            **_each("forks forks_count network_count open_issues open_issues_count size", 0),
            **_each("stargazers_count subscribers_count watchers watchers_count", 0),
            **_each("created_at updated_at pushed_at", self.state.created_at),
            "name": self.state.full_name.partition("/")[2],
            "full_name": self.state.full_name,
            "owner": self._owner,
            "default_branch": "main",
        }

    def pull(self, pull: PullRequest) -> Json:
        url, issue = f"{self._repo_url}/pulls/{pull.number}", self._issue_url(pull.number)
        related = "comments commits statuses html issue review_comments review_comment self"
        return {
            **_identity("PR", pull.number, url),
            **_links(url, "commits diff patch review_comment review_comments statuses"),
            **_each("assignee auto_merge body closed_at merge_commit_sha mergeable", None),
            **_each("merged_at merged_by milestone", None),
            **_each("locked maintainer_can_modify merged", False),
            **_each("additions changed_files commits deletions review_comments", 0),
            **_each("created_at updated_at", self.state.created_at),
            "_links": _each(related, {"href": url}),
            "issue_url": issue,
            "comments_url": f"{issue}/comments",
            "comments": sum(comment.pull == pull.number for comment in self.state.comments),
            "number": pull.number,
            "title": pull.title,
            "state": pull.state,
            "draft": pull.is_draft,
            "updated_at": now(),
            "mergeable_state": "unknown",
            "author_association": "OWNER",
            "user": self.user(pull.author) if pull.author else self._owner,
            "labels": self.labels(pull.labels),
            "base": self._branch(pull.base, self.state.full_name),
            "head": self._branch(pull.head, self.state.source_of(pull)),
        }

    def labels(self, names: list[str]) -> list[Json]:
        fixed = {
            "color": "ededed",
            "default": False,
            **_each("archived_at archived_by description", None),
        }
        return [{**_identity("LA", 1, self._repo_url), **fixed, "name": n} for n in names]

    def changed_file(self, path: str) -> Json:
        return {
            **_links(self._repo_url, "blob raw contents"),
            **_each("additions changes deletions", 0),
            "filename": path,
            "status": "modified",
            "sha": "0" * 40,
        }

    def reaction(self, login: str, content: str, id: int, created_at: str) -> Json:
        made = {"user": self.user(login), "content": content, "created_at": created_at}
        return {"id": id, "node_id": f"RE_{id}", **made}

    def event(self, event: Json) -> Json:
        label = {"label": {"name": event["label"], "color": "ededed"}} if "label" in event else {}
        return {
            **_identity("E", event["id"], self._repo_url),
            **_each("commit_url performed_via_github_app", None),
            **{key: event.get(key) for key in ("event", "created_at", "commit_id")},
            "actor": self.user(event["by"]),
            **label,
        }

    def app(self, login: str) -> Json:
        return {
            **_identity("A", zlib.crc32(login.encode()), self.root),
            **_each("name slug description", login.removesuffix("[bot]")),
            **_each("created_at updated_at", self.state.created_at),
            "external_url": self.root,
            "owner": self._owner,
            "permissions": {},
            "events": [],
        }

    def commit(self, sha: str) -> Json:
        url = f"{self._repo_url}/commits/{sha}"
        content = {"url": url, "message": "", "comment_count": 0, "tree": {"sha": sha, "url": url}}
        return {
            **_identity("C", 1, url),
            **_each("author committer", {}),
            "sha": sha,
            "comments_url": url,
            "parents": [],
            "commit": _each("author committer", None) | content,
        }

    def comparison(self, base: str, head: str) -> Json:
        git = self.state.git
        return {
            **_identity("D", 1, self._repo_url),
            **_links(self._repo_url, "permalink diff patch"),
            **_each("ahead_by behind_by total_commits", 0),
            "status": "diverged",
            "commits": [],
            "base_commit": self.commit(git.commit(base)),
            "merge_base_commit": self.commit(git.merge_base(base, head)),
        }

    def workflow_run(self, run: Json) -> Json:
        """`run` has `id`, `name`, `event`, `head_branch`, `head_sha`, `source` and `created_at`."""
        source = {"full_name": run["source"], "owner": self.user(run["source"].partition("/")[0])}
        return {
            **_identity("WR", run["id"], self._repo_url),
            **_links(self._repo_url, "artifacts cancel check_suite jobs logs rerun workflow"),
            **_each("conclusion head_commit", None),
            **_each("run_number workflow_id", 1),
            **_each("display_title path", ""),
            "status": "completed",
            "updated_at": run["created_at"],
            "pull_requests": [],
            "repository": self.repository(),
            "head_repository": self.repository() | source,
            **run,
        }

    def check_run(self, number: int) -> Json:
        sent, url = self.state.check_runs[number - 1], f"{self._repo_url}/check-runs/{number}"
        output = {"text": None, "annotations_count": 0, "annotations_url": url, **sent["output"]}
        return {
            **_identity("CR", number, url),
            **_each("check_suite completed_at conclusion details_url external_id", None),
            "started_at": now(),
            "pull_requests": [],
            **sent,
            "output": output,
            "app": self.app(sent["app"]),
        }

    def status(self, number: int) -> Json:
        sent = self.state.statuses[number - 1]
        return {
            **_identity("SC", number, self._repo_url),
            **_each("avatar_url target_url", None),
            **_each("created_at updated_at", now()),
            **sent,
            "creator": self.user(sent["by"]),
        }

    def ref(self, name: str, commit: str) -> Json:
        url = f"{self._repo_url}/git/{name}"
        target = {"type": "commit", "sha": commit, "url": url}
        return {"ref": name, "node_id": f"REF_{commit}", "url": url, "object": target}

    def issue(self, number: int) -> Json:
        sent, url = self.state.issues[number - 1], self._issue_url(1000 + number)
        return {
            **_identity("I", number, url),
            **_links(url, "comments events labels repository"),
            **_each("assignee closed_at milestone", None),
            **_each("created_at updated_at", now()),
            "number": 1000 + number,
            "state": "open",
            "locked": False,
            "comments": 0,
            **sent,
            "labels": [],
            "user": self.user(sent["user"]),
        }

    def installation(self) -> Json:
        return {
            **_links(self.root, "access_tokens html repositories"),
            **_each("id app_id target_id", 1),
            **_each("single_file_name suspended_at suspended_by", None),
            **_each("created_at updated_at", now()),
            "account": self._owner,
            "app_slug": "asvbot",
            "target_type": "User",
            "events": [],
            "permissions": {},
            "repository_selection": "all",
        }

    def comment(self, comment: Comment) -> Json:
        return {
            **_identity("IC", comment.id, f"{self._repo_url}/issues/comments/{comment.id}"),
            "issue_url": self._issue_url(comment.pull),
            "user": self.user(comment.author),
            "body": comment.body,
            "created_at": comment.created_at,
            "updated_at": comment.updated_at,
        }

    def entry(self, path: str, ref: str, kind: str) -> Json:
        url = f"{self._repo_url}/contents/{quote(path)}?ref={quote(ref, safe='')}"
        sha = self.state.git.object_id(f"{ref}:{path}") or ""
        return {
            **_each("git_url html_url download_url", None),
            "_links": {"self": url, "git": None, "html": None},
            "url": url,
            "type": kind,
            "name": path.rpartition("/")[2],
            "path": path,
            "sha": sha,
            "size": int(self.state.git.run("cat-file", "-s", sha)) if kind == "file" else 0,
        }

    def file(self, path: str, ref: str) -> Json:
        content = base64.encodebytes((self.state.git.read(ref, path) or "").encode()).decode()
        return {**self.entry(path, ref, "file"), "encoding": "base64", "content": content}

    def _issue_url(self, number: int) -> str:
        return f"{self._repo_url}/issues/{number}"

    def _branch(self, name: str, source: str) -> Json:
        fork = {"full_name": source, "fork": source != self.state.full_name}
        return {
            "label": f"{source.partition('/')[0]}:{name}",
            "ref": name,
            "sha": self.state.git.commit(f"refs/heads/{name}"),
            "user": self._owner,
            "repo": self.repository() | fork,
        }
