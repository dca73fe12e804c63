"""The stand-in's routes for roles, labels, checks, statuses and issues."""

from collections.abc import Callable
from dataclasses import dataclass

from asvbot.github.standin.payloads import Payloads
from asvbot.github.standin.state import State
from asvbot.github.standin.wire import Refusal, Reply, Request

_PERMISSIONS = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read"}


@dataclass(frozen=True)
class Signals:
    state: State
    payloads: Payloads

    def routes(self, repo: str) -> list[tuple[str, str, Callable[..., Reply]]]:
        return [
            ("GET", rf"{repo}/collaborators/([^/]+)/permission", self._permission),
            ("POST", rf"{repo}/issues/(\d+)/labels", self._add_labels),
            ("DELETE", rf"{repo}/issues/(\d+)/labels/(.+)", self._remove_label),
            ("POST", rf"{repo}/check-runs", self._create_check),
            ("GET", rf"{repo}/commits/(\w+)/check-runs", self._list_checks),
            ("PATCH", rf"{repo}/check-runs/(\d+)", self._edit_check),
            ("POST", rf"{repo}/statuses/(\w+)", self._create_status),
            ("GET", rf"{repo}/commits/(\w+)/statuses", self._list_statuses),
            ("GET", rf"{repo}/issues", self._list_issues),
            ("POST", rf"{repo}/issues", self._create_issue),
            ("PATCH", rf"{repo}/issues/(\d+)", self._edit_issue),
        ]

    def _permission(self, _request: Request, login: str) -> Reply:
        role = self.state.roles.get(login, "read")
        found = {"permission": _PERMISSIONS.get(role, "read"), "role_name": role}
        return Reply(200, {**found, "user": self.payloads.user(login) | {"role_name": role}})

    def _add_labels(self, request: Request, number: str) -> Reply:
        pull, account = self.state.pulls[int(number)], self.state.accounts[request.token]
        for name in request.json["labels"]:
            if name not in self.state.labels:
                if not account.may("issues", "write"):
                    raise Refusal(403, "Resource not accessible by integration")
                self.state.labels.append(name)
            if name not in pull.labels:
                pull.labels.append(name)
                self.state.add_event(pull.number, "labeled", account.login, label=name)
        return Reply(200, self.payloads.labels(pull.labels))

    def _remove_label(self, _request: Request, number: str, name: str) -> Reply:
        pull = self.state.pulls[int(number)]
        if name not in pull.labels:
            raise Refusal(404, "Label does not exist")
        pull.labels.remove(name)
        return Reply(200, self.payloads.labels(pull.labels))

    def _create_check(self, request: Request) -> Reply:
        account = self.state.accounts[request.token]
        if not account.is_app:
            raise Refusal(403, "You must authenticate via a GitHub App.")
        self.state.check_runs.append({**request.json, "app": account.login})
        return Reply(201, self.payloads.check_run(len(self.state.check_runs)))

    def _list_checks(self, request: Request, commit: str) -> Reply:
        runs = map(self.payloads.check_run, range(len(self.state.check_runs), 0, -1))
        named = (run for run in runs if request.query.get("check_name") in (None, run["name"]))
        found = [run for run in named if run["head_sha"] == commit]
        return Reply(200, {"total_count": len(found), "check_runs": found})

    def _edit_check(self, request: Request, number: str) -> Reply:
        self.state.check_runs[int(number) - 1] |= request.json
        return Reply(200, self.payloads.check_run(int(number)))

    def _create_status(self, request: Request, commit: str) -> Reply:
        if len(request.json["description"]) > 140:
            raise Refusal(422, "Validation Failed")
        by = self.state.accounts[request.token].login
        self.state.statuses.append({**request.json, "sha": commit, "by": by})
        return Reply(201, self.payloads.status(len(self.state.statuses)))

    def _list_statuses(self, _request: Request, commit: str) -> Reply:
        numbers = (n for n, each in enumerate(self.state.statuses, 1) if each["sha"] == commit)
        return Reply(200, list(map(self.payloads.status, numbers))[::-1])

    def _list_issues(self, request: Request) -> Reply:
        issues = map(self.payloads.issue, range(1, len(self.state.issues) + 1))
        creator = request.query.get("creator")
        return Reply(200, [issue for issue in issues if creator in (None, issue["user"]["login"])])

    def _create_issue(self, request: Request) -> Reply:
        self.state.issues.append({**request.json, "user": self.state.accounts[request.token].login})
        return Reply(201, self.payloads.issue(len(self.state.issues)))

    def _edit_issue(self, request: Request, number: str) -> Reply:
        self.state.issues[int(number) - 1001] |= request.json
        return Reply(200, self.payloads.issue(int(number) - 1000))
