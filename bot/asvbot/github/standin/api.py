"""The stand-in's routes, with GitHub's limits and errors."""

import re
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from asvbot.github.standin.payloads import Payloads
from asvbot.github.standin.signals import Signals
from asvbot.github.standin.state import Account, Comment, PullRequest, State, now
from asvbot.github.standin.surroundings import Surroundings
from asvbot.github.standin.wire import Refusal, Reply, Request

T = TypeVar("T")
_LONGEST_COMMENT = 65_536
# By a pattern for the path, the permissions of which a token needs one.
_SCOPES = {
    "/check-runs": ["checks"],
    "/statuses": ["statuses"],
    "/actions/permissions": ["administration"],
    "/actions/": ["actions"],
    "/issues$": ["issues"],
    "/issues/": ["issues", "pull-requests"],
}


class Api:
    def __init__(self, state: State, root: str) -> None:
        self._state = state
        self._root = root
        self._payloads = Payloads(state, root)
        self._resets_at = int(time.time()) + 3600
        repo = f"/repos/(?i:{re.escape(state.full_name)})"
        self._routes: list[tuple[str, str, Callable[..., Reply]]] = [
            ("GET", "/user", self._user),
            ("POST", "/graphql", self._viewer),
            ("GET", repo, lambda _: Reply(200, self._payloads.repository())),
            ("GET", rf"{repo}/pulls/(\d+)", self._get_pull),
            ("GET", rf"{repo}/contents/(.+)", self._contents),
            ("GET", rf"{repo}/issues/(\d+)/comments", self._list_comments),
            ("POST", rf"{repo}/issues/(\d+)/comments", self._create_comment),
            ("PATCH", rf"{repo}/issues/comments/(\d+)", self._edit_comment),
            ("DELETE", rf"{repo}/issues/comments/(\d+)", self._delete_comment),
            ("POST", rf"{repo}/issues/comments/(\d+)/reactions", self._react),
            ("GET", rf"{repo}/issues/(\d+)/events", self._list_events),
            ("GET", rf"{repo}/pulls", self._list_pulls),
            ("GET", rf"{repo}/pulls/(\d+)/files", self._list_files),
            *Surroundings(state, self._payloads).routes(repo),
            *Signals(state, self._payloads).routes(repo),
        ]

    def answer(self, request: Request) -> Reply:
        try:
            reply = self._route(request)
        except Refusal as refusal:
            reply = refusal.reply
        limits = {
            "X-RateLimit-Limit": "5000",
            "X-RateLimit-Remaining": str(self._state.requests_left),
            "X-RateLimit-Reset": str(self._resets_at),
        }
        return Reply(reply.status, reply.body, {**limits, **reply.headers})

    def _route(self, request: Request) -> Reply:
        if request.token.count(".") == 2:  # An App's own signed token.
            return self._as_app(request)
        account = self._account(request)
        level = "read" if request.method == "GET" else "write"
        scopes = next((s for p, s in _SCOPES.items() if re.search(p, request.path)), None)
        if scopes and not any(account.may(scope, level) for scope in scopes):
            holder = "integration" if account.is_app else "personal access token"
            raise Refusal(403, f"Resource not accessible by {holder}")
        if not self._state.requests_left:
            raise Refusal(403, f"API rate limit exceeded for {account.login}.")
        self._state.requests_left -= 1
        for method, pattern, handler in self._routes:
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                return handler(request, *match.groups())
        raise Refusal(404, "Not Found")

    def _account(self, request: Request) -> Account:
        if request.token not in self._state.accounts:
            raise Refusal(401, "Bad credentials")
        return self._state.accounts[request.token]

    def _pull(self, number: str) -> PullRequest:
        if int(number) not in self._state.pulls:
            raise Refusal(404, "Not Found")
        return self._state.pulls[int(number)]

    def _user(self, request: Request) -> Reply:
        account = self._account(request)
        if account.is_app:
            raise Refusal(403, "Resource not accessible by integration")
        return Reply(200, self._payloads.profile(account.login))

    def _viewer(self, request: Request) -> Reply:
        if b"viewer" not in request.body:
            return Reply(200, {"errors": [{"message": "The stand-in answers only for viewer."}]})
        return Reply(200, {"data": {"viewer": {"login": self._account(request).login}}})

    def _get_pull(self, _request: Request, number: str) -> Reply:
        return Reply(200, self._payloads.pull(self._pull(number)))

    def _contents(self, request: Request, path: str) -> Reply:
        ref = request.query.get("ref", "main")
        commit = self._state.git.find_commit(ref)
        files = self._state.git.files(commit) if commit else {}
        if path in files:
            return Reply(200, self._payloads.file(path, ref))
        below = (name.removeprefix(f"{path}/") for name in files if name.startswith(f"{path}/"))
        children = sorted({f"{path}/{name.partition('/')[0]}" for name in below})
        if not children:
            raise Refusal(404, "Not Found")
        entry = self._payloads.entry
        return Reply(
            200, [entry(name, ref, "file" if name in files else "dir") for name in children]
        )

    def _list_comments(self, request: Request, number: str) -> Reply:
        pull = self._pull(number)
        comments = [comment for comment in self._state.comments if comment.pull == pull.number]
        return self._page(request, comments, self._payloads.comment)

    def _page(self, request: Request, items: Sequence[T], payload: Callable[[T], object]) -> Reply:
        size = min(100, int(request.query.get("per_page", 30)))
        page = int(request.query.get("page", 1))
        following = f'<{self._root}{request.path}?per_page={size}&page={page + 1}>; rel="next"'
        return Reply(
            200,
            list(map(payload, items[(page - 1) * size : page * size])),
            {"Link": following} if page * size < len(items) else {},
        )

    def _create_comment(self, request: Request, number: str) -> Reply:
        pull, body = self._pull(number), self._comment_body(request)
        comment = self._state.add_comment(pull.number, self._account(request).login, body)
        return Reply(201, self._payloads.comment(comment))

    def _as_app(self, request: Request) -> Reply:
        if request.path == f"/repos/{self._state.full_name}/installation":
            return Reply(200, self._payloads.installation())
        if request.path != "/app/installations/1/access_tokens":
            raise Refusal(404, "Not Found")
        token = f"ghs_{len(self._state.accounts)}"
        self._state.accounts[token] = Account("asvbot[bot]")
        return Reply(201, {"token": token, "expires_at": "2099-01-01T00:00:00Z"})

    def _list_pulls(self, request: Request) -> Reply:
        state, head = request.query.get("state", "open"), request.query.get("head")
        pulls = map(self._payloads.pull, reversed(self._state.pulls.values()))
        wanted = (pull for pull in pulls if head in (None, pull["head"]["label"]))
        return Reply(200, [pull for pull in wanted if state in ("all", pull["state"])])

    def _list_files(self, _request: Request, number: str) -> Reply:
        pull, git = self._pull(number), self._state.git
        paths = git.changed_paths(git.merge_base(pull.base, pull.head), pull.head)
        return Reply(200, list(map(self._payloads.changed_file, paths)))

    def _comment(self, number: str) -> Comment:
        for comment in self._state.comments:
            if comment.id == int(number):
                return comment
        raise Refusal(404, "Not Found")

    def _edit_comment(self, request: Request, number: str) -> Reply:
        # As on GitHub, write access is enough to edit anyone's comment.
        comment = self._comment(number)
        comment.body, comment.updated_at = self._comment_body(request), now()
        return Reply(200, self._payloads.comment(comment))

    def _delete_comment(self, _request: Request, number: str) -> Reply:
        self._state.comments.remove(self._comment(number))
        return Reply(204, None)

    def _react(self, request: Request, number: str) -> Reply:
        content, reactions = request.json["content"], self._comment(number).reactions
        reactions += {content} - set(reactions)
        return Reply(201, self._payloads.reaction(self._account(request).login, content, 1, now()))

    def _list_events(self, request: Request, number: str) -> Reply:
        return self._page(request, self._pull(number).events, self._payloads.event)

    def _comment_body(self, request: Request) -> str:
        try:
            body = request.json.get("body")
        except (ValueError, AttributeError) as error:
            raise Refusal(400, "Problems parsing JSON") from error
        if not isinstance(body, str) or not body.strip():
            problem = "Body cannot be blank"
        elif len(body) > _LONGEST_COMMENT:
            problem = f"Body is too long (maximum is {_LONGEST_COMMENT} characters)"
        else:
            return body
        where = {"resource": "IssueComment", "field": "data", "code": "unprocessable"}
        raise Refusal(422, "Validation Failed", errors=[{**where, "message": problem}])
