"""Access as a GitHub App, whose tokens last an hour and belong to one installation."""

import time
from dataclasses import replace

from github import Auth, GithubIntegration

from asvbot.github.client import Access, explained

_RENEW_AFTER = 45 * 60


class App:
    def __init__(self, app_id: str, private_key: str, server: Access) -> None:
        """`server` gives the address; its token is not used."""
        self._server = server
        self._auth = Auth.AppAuth(app_id, private_key)
        self._auth.create_jwt()  # Finds a bad key now, and not at the first delivery.
        self._tokens: dict[str, tuple[float, str]] = {}

    def access(self, repo: str) -> Access:
        made_at, token = self._tokens.get(repo, (0.0, ""))
        if time.time() - made_at > _RENEW_AFTER:
            app = GithubIntegration(auth=self._auth, base_url=self._server.api_url)
            with explained(f"get the App's token for {repo}"):
                installation = app.get_repo_installation(*repo.split("/"))
                token = app.get_access_token(installation.id).token
            self._tokens[repo] = time.time(), token
        return replace(self._server, token=token)
