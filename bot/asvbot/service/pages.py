"""What an operator reads: the status page, the reports, health and metrics."""

import base64
import hmac
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from asvbot.choices import Hardware
from asvbot.report import templating
from asvbot.report.full_page import full_page
from asvbot.report.store import report_bytes
from asvbot.service.queues import DELAYED, GITHUB, RUNNING, WAITING, Queues, job_of
from asvbot.triggers.request import Request as Run
from asvbot.triggers.results import combine

_STATES = {WAITING: "queued", DELAYED: "queued", RUNNING: "running", "ERROR": "failed"}


@dataclass(frozen=True)
class Pages:
    queues: Queues
    password: str
    silence: float
    repos: Sequence[str]
    is_public: Callable[[str], bool]

    def health(self, _request: Request) -> Response:
        """Fails with the database."""
        self.queues.records.workers()
        return PlainTextResponse("ok\n")

    def status(self, request: Request) -> Response:
        self._admit(request)
        jobs = self.queues.work("measure", [WAITING, RUNNING])
        latest = self.queues.records.latest(50)
        results = [(Run.model_validate_json(row.request), row) for row in latest]
        runs = [*(job_of(job)[0] for job in jobs), *(run for run, _ in results)]
        self._require_public({*self.repos, *(run.repo for run in runs)})
        page = templating.environment().get_template("service.html.j2")
        return HTMLResponse(
            page.render(
                now=time.time(),
                refreshes="refresh" in request.query_params,
                silence=self.silence,
                jobs=[(*job_of(job), _STATES[job.status], job) for job in jobs],
                workers=self.queues.records.workers(),
                results=results,
                failures=self.queues.work(["respond", "publish"], ["ERROR"])[-10:],
            )
        )

    def report(self, request: Request) -> Response:
        self._admit(request)
        name, _, kind = request.path_params["name"].partition(".")
        run, found = self.queues.records.results(name) if name.isalnum() else (None, {})
        if run is None or kind not in ("", "json"):
            raise HTTPException(404, "There is no such report.")
        self._require_public([run.repo])
        result = combine(run, found)
        if isinstance(result, str):
            return PlainTextResponse(result)
        if kind == "json":
            if result.suite and not self.password:  # Its own repository may be private.
                result = result.model_copy(update={"benchmarks": ()})
            return Response(report_bytes(result), media_type="application/json")
        return HTMLResponse(full_page(result))

    def metrics(self, request: Request) -> Response:
        self._admit(request)
        return Response(generate_latest(self), media_type=CONTENT_TYPE_LATEST)

    def collect(self) -> Iterator[Any]:
        work = self.queues.work(["respond", "publish", "measure"], list(_STATES))
        counts = Counter((each.queue_name, _STATES[each.status]) for each in work)
        depth = GaugeMetricFamily("asvbot_work", "Work by its state.", labels=["queue", "state"])
        for queue in (GITHUB, *Hardware):
            for state in dict.fromkeys(_STATES.values()):
                depth.add_metric([str(queue), state], counts[queue, state])
        yield depth
        heard = [time.time() - row.heard_at for row in self.queues.records.workers()]
        alive = sum(seconds < self.silence for seconds in heard)
        yield GaugeMetricFamily("asvbot_workers_alive", "Workers heard from lately.", alive)

    def _require_public(self, repos: Iterable[str]) -> None:
        if not (self.password or all(map(self.is_public, repos))):
            raise HTTPException(
                403, "This is not known to be public. Start the server with ASVBOT_STATUS_PASSWORD."
            )

    def _admit(self, request: Request) -> None:
        try:
            given = base64.b64decode(request.headers.get("Authorization", "").partition(" ")[2])
        except ValueError:
            given = b""
        password = given.partition(b":")[2]
        if self.password and not hmac.compare_digest(password, self.password.encode()):
            raise HTTPException(401, headers={"WWW-Authenticate": 'Basic realm="asvbot"'})
