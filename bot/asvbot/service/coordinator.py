"""The server's work behind the webhook. Only this holds GitHub's credentials."""

import logging
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dbos import DBOS

from asvbot.errors import UsageError
from asvbot.github.client import Access
from asvbot.github.events import Event
from asvbot.github.pulls import Pull, recently_changed
from asvbot.service.queues import GITHUB, RUNNING, Queues, job_of
from asvbot.triggers import results
from asvbot.triggers.request import Request
from asvbot.triggers.respond import respond, settings_of, show_progress

log = logging.getLogger("asvbot")

_SILENCE, _PROGRESS_EVERY = 60, 60
_CATCH_UP = timedelta(days=1)


@dataclass
class Coordinator:
    queues: Queues
    access: Callable[[str], Access]
    public_url: str
    patience: float
    # One change to a pull request's comment at a time.
    _locks: Sequence[threading.Lock] = field(
        default_factory=lambda: [threading.Lock() for _ in range(64)]
    )
    _shown_at: dict[str, float] = field(default_factory=dict)

    @property
    def silence(self) -> float:
        """A worker unheard for this long is taken for dead."""
        return max(5, _SILENCE * self.patience)

    def start(self, repos: Sequence[str]) -> None:
        for name, work in (("respond", self._respond), ("publish", self._publish)):
            _register(name, work, self.patience)
        self.queues.launch("server", [GITHUB], self.patience)
        threading.Thread(target=self._look_after, args=(repos,), daemon=True).start()

    def _respond(self, stored: str) -> None:
        event = Event.model_validate_json(stored)
        self.queues.wait_for_a_lull()
        with self._lock(event.repo, event.number):
            order = respond(self.access(event.repo), event, self.public_url)
            if order.cancel:
                self.queues.cancel_jobs(event.repo, event.number, but=order.start)
            if order.start:
                self.queues.add_jobs(order.start)
        log.info("%s#%d, %s: %s", event.repo, event.number, event.kind, order.summary)

    def _publish(self, stored: str) -> None:
        request = Request.model_validate_json(stored)
        _, found = self.queues.records.results(request.id)
        if found.keys() >= set(request.hardware):
            link = self.public_url and f"{self.public_url}/reports/{request.id}"
            with self._lock(request.repo, request.number):
                pull = Pull.open(self.access(request.repo), request.repo, request.number)
                result = results.combine(request, found)
                said = results.finish(pull, request, result, settings_of(pull), link)
            log.info("%s#%d: %s", request.repo, request.number, said)

    def _lock(self, repo: str, number: int) -> threading.Lock:
        return self._locks[zlib.crc32(f"{repo.lower()}#{number}".encode()) % len(self._locks)]

    def _look_after(self, repos: Sequence[str]) -> None:
        started = time.time()
        for repo in repos:
            _logging_errors(self._catch_up, repo)
        while True:
            # The workers could not be heard while the database was away with us.
            if time.time() - started > self.silence:
                _logging_errors(self._recover)
            _logging_errors(self._show_progress)
            time.sleep(max(0.5, 5 * self.patience))

    def _catch_up(self, repo: str) -> None:
        """GitHub does not send again what we missed while we were down."""
        since = datetime.now(UTC) - _CATCH_UP
        for number, commit, at in recently_changed(self.access(repo), repo, since):
            event = Event(kind="push", repo=repo, number=number, commit=commit, at=at)
            self.queues.add_delivery(f"missed:{repo}#{number}:{commit}", event)

    def _recover(self) -> None:
        heard = {row.name: row.heard_at for row in self.queues.records.workers()}
        holders = {job.executor_id or "" for job in self.queues.work("measure", [RUNNING])}
        for name in holders:
            if time.time() - heard.get(name, 0) > self.silence:
                log.warning("The worker %s is silent. Its job goes back in the queue.", name)
                DBOS.recover_workflows([name])
        for job in self.queues.work("measure", ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]):
            reason = "Its workers died or failed each time. Their logs say why."
            self.queues.add_result(*job_of(job), reason)

    def _show_progress(self) -> None:
        left = {row.job: row.seconds_left for row in self.queues.records.workers()}
        runs: dict[str, tuple[Request, list[float | None]]] = {}
        for job in self.queues.work("measure", [RUNNING]):
            if job.workflow_id in left:
                request, _ = job_of(job)
                runs.setdefault(request.id, (request, []))[1].append(left[job.workflow_id])
        self._shown_at = {run: self._shown_at.get(run, 0) for run in runs}
        for request, estimates in runs.values():
            if time.time() - self._shown_at[request.id] > _PROGRESS_EVERY * self.patience:
                self._shown_at[request.id] = time.time()
                seconds = max((each for each in estimates if each is not None), default=None)
                with self._lock(request.repo, request.number):
                    show_progress(self.access(request.repo), request, seconds, self.public_url)


def _register(name: str, work: Callable[[str], None], patience: float) -> None:
    # About eight hours of tries, which outlasts a rate limit and most outages.
    @DBOS.step(
        name=f"{name}-step",
        retries_allowed=True,
        max_attempts=100,
        interval_seconds=max(0.1, 2 * patience),
        max_interval_seconds=max(0.5, 300 * patience),
        should_retry=lambda error: not isinstance(error, UsageError),
    )
    def step(stored: str) -> None:
        work(stored)

    @DBOS.workflow(name=name)
    def workflow(stored: str) -> None:
        step(stored)


def _logging_errors(chore: Callable[..., None], *arguments: str) -> None:
    try:
        chore(*arguments)
    except Exception as error:  # It comes round again.
        log.warning("%s: %s", type(error).__name__, error)
