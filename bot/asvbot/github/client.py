"""A connection to GitHub that fails in plain words."""

import base64
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException, GithubRetry, RateLimitExceededException

from asvbot.errors import AsvbotError, UsageError

T = TypeVar("T")
ACTIONS_LOGIN = "github-actions[bot]"
_LONGEST_WAIT, _ATTEMPTS = 120, 3
_USUAL_NEEDS = "`pull-requests: write` and `contents: read`"


class Unavailable(AsvbotError):
    """GitHub did not answer, or answered with its own error: a write may have gone through."""


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    api_url: str = "https://api.github.com"
    # Scales every pause. GitHub asks for a second between writes; a stand-in needs none.
    patience: float = 1.0

    @classmethod
    def from_environment(cls) -> "Access":
        token = os.environ.get("GITHUB_TOKEN", "").strip()
        if not token:
            raise UsageError(
                "GITHUB_TOKEN is not set. It needs a token that can write pull requests."
            )
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("GITHUB_TOKEN has spaces or other characters that no token has.")
        return replace(cls.server(), token=token)

    @classmethod
    def server(cls) -> "Access":
        """Where GitHub is, with no token yet."""
        api_url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or cls.api_url
        if not re.match("https?://[^/]", api_url):
            raise UsageError(f"GITHUB_API_URL is not an http or https address: {api_url!r}")
        return cls("", api_url, float(os.environ.get("ASVBOT_PATIENCE", cls.patience)))

    def git_credentials(self, clone_url: str) -> Mapping[str, str]:
        """As variables for one git command: a URL, config file or argument would be readable."""
        url = urlsplit(clone_url)
        secret = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{url.scheme}://{url.netloc}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {secret}",
        }

    def connect(self) -> Github:
        # PyGithub's default also repeats POST, which posts a comment twice.
        retry = GithubRetry(
            total=3,
            backoff_factor=self.patience,
            allowed_methods={"GET", "PATCH"},
            max_rate_limit_wait=_LONGEST_WAIT,
            retry_after_max=_LONGEST_WAIT,
        )
        return Github(
            auth=Auth.Token(self.token),
            base_url=self.api_url,
            per_page=100,
            retry=retry,
            seconds_between_requests=0.25 * self.patience,
            seconds_between_writes=self.patience,
        )


def own_login(client: Github) -> str:
    try:
        return client.get_user().login
    except GithubException as error:
        if error.status != 403 or isinstance(error, RateLimitExceededException):
            raise
    # Actions and App tokens are refused /user.
    _, reply = client.requester.graphql_query("query { viewer { login } }", {})
    return str(reply["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"


def persistently(
    access: Access, write: Callable[[], T], action: str, needs: str = _USUAL_NEEDS
) -> T:
    """`write` must be safe to repeat, as a POST that seemed to fail may have gone through."""
    for attempt in range(1, _ATTEMPTS):
        with suppress(Unavailable), explained(action, needs):
            return write()
        time.sleep(attempt * access.patience)
    with explained(action, needs):
        return write()


@contextmanager
def explained(action: str, needs: str = _USUAL_NEEDS) -> Iterator[None]:
    """`action` completes the words "Could not"."""
    try:
        yield
    except requests.RequestException as error:
        cause = "it keeps failing" if "RetryError" in repr(error) else "it did not answer"
        raise Unavailable(f"Could not {action} on GitHub: {cause} ({error}).") from error
    except GithubException as error:
        said = error.data.get("message") if isinstance(error.data, dict) else None
        message = (
            f"Could not {action}: GitHub answered {error.status} {said or ''}".strip(" .") + "."
        )
        if error.status >= 500:
            raise Unavailable(message) from error
        if error.status == 429 or isinstance(error, RateLimitExceededException):
            raise AsvbotError(f"{message} Wait for the rate limit to reset.") from error
        hints = {
            401: " Check GITHUB_TOKEN.",
            403: f" The token needs {needs}.",
            404: " Check the name and number, and that the token can see the repository.",
        }
        raise UsageError(message + hints.get(error.status, "")) from error
