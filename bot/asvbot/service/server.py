"""`asvbot serve`: reads the operator's settings, and puts the parts together."""

import os
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from asvbot.errors import UsageError
from asvbot.github.app import App
from asvbot.github.client import Access
from asvbot.github.pulls import require_repo_name
from asvbot.service.coordinator import Coordinator, log
from asvbot.service.pages import Pages
from asvbot.service.queues import Queues
from asvbot.service.visibility import Visibility
from asvbot.service.webhook import Webhook


def serve(repos: Sequence[str], host: str, port: int, public_url: str, database: str) -> None:
    secret = os.environ.get("ASVBOT_WEBHOOK_SECRET", "").strip()
    if not secret:
        raise UsageError("ASVBOT_WEBHOOK_SECRET is not set. It needs the webhook's secret.")
    for repo in repos:
        require_repo_name(repo)
    access, queues = _credentials(), Queues(database)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Or each small answer would wait some 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    coordinator = Coordinator(queues, access, public_url.rstrip("/"), Access.server().patience)
    coordinator.start(repos)
    password = os.environ.get("ASVBOT_STATUS_PASSWORD", "")
    visibility = Visibility(access, coordinator.patience)
    pages = Pages(queues, password, coordinator.silence, repos, visibility.is_public)
    routes = [
        Route("/webhook", Webhook(queues, secret.encode(), repos).receive, methods=["POST"]),
        Route("/", pages.status),
        Route("/reports/{name}", pages.report),
        Route("/health", pages.health),
        Route("/metrics", pages.metrics),
    ]
    log.info("Listening on http://%s:%d", host, listener.getsockname()[1])
    uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="warning")).run([listener])


def _credentials() -> Callable[[str], Access]:
    app_id = os.environ.get("ASVBOT_APP_ID", "").strip()
    if not app_id:
        access = Access.from_environment()
        return lambda repo: access
    key_file = os.environ.get("ASVBOT_APP_KEY_FILE", "")
    try:
        return App(app_id, Path(key_file).read_text("utf-8-sig"), Access.server()).access
    except UsageError:
        raise
    except Exception as error:  # The key's parser has errors of its own.
        raise UsageError(f"ASVBOT_APP_KEY_FILE must name the App's key: {error}") from error
