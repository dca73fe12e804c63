"""The stand-in's routes for workflow runs, commits and the repository's set-up."""

from collections.abc import Callable
from dataclasses import dataclass

from asvbot.github.standin.payloads import Payloads
from asvbot.github.standin.state import State
from asvbot.github.standin.wire import Refusal, Reply, Request


@dataclass(frozen=True)
class Surroundings:
    state: State
    payloads: Payloads

    def routes(self, repo: str) -> list[tuple[str, str, Callable[..., Reply]]]:
        return [
            ("GET", rf"{repo}/actions/runs", self._list_runs),
            ("POST", rf"{repo}/actions/runs/(\d+)/cancel", self._cancel_run),
            ("GET", rf"{repo}/actions/caches", self._list_caches),
            ("DELETE", rf"{repo}/actions/caches/(\d+)", self._delete_cache),
            ("GET", rf"{repo}/git/matching-refs/(.+)", self._matching_refs),
            ("GET", rf"{repo}/actions/permissions", self._actions),
            ("GET", rf"{repo}/compare/(.+)\.\.\.(.+)", self._compare),
            (
                "GET",
                rf"{repo}/labels",
                lambda _: Reply(200, self.payloads.labels(self.state.labels)),
            ),
            ("GET", rf"{repo}/branches/(.+)", self._branch),
            ("GET", rf"{repo}/rules/branches/(.+)", self._rules),
        ]

    def _list_runs(self, request: Request) -> Reply:
        asked = {key: request.query[key] for key in request.query.keys() & {"event", "head_sha"}}
        runs = [run for run in self.state.workflow_runs if asked.items() <= run.items()]
        listed = list(map(self.payloads.workflow_run, runs))
        return Reply(200, {"total_count": len(listed), "workflow_runs": listed})

    def _cancel_run(self, _request: Request, number: str) -> Reply:
        for run in self.state.workflow_runs:
            if run["id"] == int(number) and run.get("status") == "in_progress":
                run |= {"status": "completed", "conclusion": "cancelled"}
                return Reply(202, {})
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")

    def _list_caches(self, request: Request) -> Reply:
        named = (each for each in self.state.caches if each["key"].startswith(request.query["key"]))
        listed = [{"ref": "refs/heads/main", **each} for each in named][::-1]
        return Reply(200, {"total_count": len(listed), "actions_caches": listed})

    def _delete_cache(self, _request: Request, number: str) -> Reply:
        self.state.caches = [each for each in self.state.caches if each["id"] != int(number)]
        return Reply(204, None)

    def _matching_refs(self, _request: Request, prefix: str) -> Reply:
        listing = self.state.git.run("for-each-ref", "--format=%(refname) %(objectname)")
        lines = (line for line in listing.splitlines() if line.startswith(f"refs/{prefix}"))
        return Reply(200, [self.payloads.ref(*line.split()) for line in lines])

    def _actions(self, _request: Request) -> Reply:
        allowed = self.state.allowed_actions
        return Reply(200, {"enabled": bool(allowed), "allowed_actions": allowed or "all"})

    def _compare(self, _request: Request, base: str, head: str) -> Reply:
        if not all(map(self.state.git.find_commit, (base, head))):
            raise Refusal(404, "Not Found")
        return Reply(200, self.payloads.comparison(base, head))

    def _branch(self, _request: Request, name: str) -> Reply:
        commit = self.payloads.commit(self.state.git.commit(name))
        links = {"_links": dict.fromkeys(("html", "self"), commit["url"])}
        protection = {"protected": False, "protection": {}, "protection_url": commit["url"]}
        return Reply(200, {"name": name, "commit": commit, **links, **protection})

    def _rules(self, _request: Request, _branch: str) -> Reply:
        checks = [{"context": name} for name in self.state.required_checks]
        parameters = {
            "required_status_checks": checks,
            "strict_required_status_checks_policy": False,
        }
        return Reply(200, [{"type": "required_status_checks", "parameters": parameters}])
