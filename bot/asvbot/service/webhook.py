"""Takes GitHub's deliveries: checks each, stores it, and answers at once."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from asvbot.errors import UsageError
from asvbot.github.events import Event, event_from
from asvbot.service.queues import Queues

# GitHub's own limit.
MOST_BYTES = 25 * 2**20


@dataclass(frozen=True)
class Webhook:
    queues: Queues
    secret: bytes
    repos: Sequence[str]
    # Writers that meet in SQLite sleep ever longer, and the unlucky one waits for all the others.
    _in_order: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def receive(self, request: Request) -> Response:
        body = await self._signed_body(request)
        event = _event(request, body)
        if event is None:
            return PlainTextResponse("Nothing to do.\n")
        if event.repo.lower() not in map(str.lower, self.repos):
            raise HTTPException(403, "That repository is not allowed.")
        delivery = request.headers.get("X-GitHub-Delivery", "")[:100]
        identity = delivery or hashlib.sha256(body).hexdigest()
        async with self._in_order:
            await run_in_threadpool(self.queues.add_delivery, identity, event)
        return PlainTextResponse("Queued.\n", 202)

    async def _signed_body(self, request: Request) -> bytes:
        too_large = HTTPException(413, f"The limit is {MOST_BYTES >> 20} MiB.")
        if int(request.headers.get("Content-Length", 0)) > MOST_BYTES:
            raise too_large
        signature = request.headers.get("X-Hub-Signature-256", "")
        if not signature:
            raise HTTPException(401, "There is no signature. Give the webhook its secret.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large
        expected = "sha256=" + hmac.new(self.secret, body, "sha256").hexdigest()
        if not hmac.compare_digest(signature.encode(), expected.encode()):
            raise HTTPException(401, "The signature is wrong.")
        return bytes(body)


def _event(request: Request, body: bytes) -> Event | None:
    try:
        text = body.decode()
        if "urlencoded" in request.headers.get("Content-Type", ""):
            text = parse_qs(text)["payload"][0]
        return event_from(request.headers.get("X-GitHub-Event", ""), json.loads(text))
    except (ValueError, KeyError, RecursionError) as error:
        raise HTTPException(400, "The body is not a JSON payload.") from error
    except UsageError as error:
        raise HTTPException(400, str(error)) from error
