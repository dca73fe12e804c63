"""The server's work behind the webhook. Only this holds GitHub's credentials."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dbos import DBOS

from asvbot.choices import Hardware
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.client import Access
from asvbot.github.events import Event
from asvbot.github.pulls import recently_changed
from asvbot.service.queues import GITHUB, RUNNING, Queues, job_of
from asvbot.triggers import results
from asvbot.triggers.order import Caller
from asvbot.triggers.request import Request
from asvbot.triggers.respond import respond, show_progress

log = logging.getLogger("asvbot")

_SILENCE, _PROGRESS_EVERY = 60, 60
_CATCH_UP = timedelta(days=1)
_LONGEST_WAIT = 1
# About eight hours of them, which outlasts a rate limit and most outages.
_MOST_TRIES, _TRY = 100, " try "


@dataclass
class Coordinator:
    queues: Queues
    access: Callable[[str], Access]
    public_url: str
    patience: float
    # One change to a pull request's comment at a time.
    _turns: threading.Condition = field(default_factory=threading.Condition)
    _busy: set[str] = field(default_factory=set)
    _shown_at: dict[str, float] = field(default_factory=dict)

    @property
    def silence(self) -> float:
        """A worker unheard for this long is taken for dead."""
        return max(5, _SILENCE * self.patience)

    def start(self, repos: Sequence[str]) -> None:
        for name, work in (("respond", self._respond), ("publish", self._publish)):
            _register(name, work, self.queues, self.patience)
        self.queues.launch("server", [GITHUB], self.patience)
        threading.Thread(target=self._look_after, args=(repos,), daemon=True).start()

    def _respond(self, stored: str) -> None:
        event = Event.model_validate_json(stored)
        self.queues.wait_for_a_lull()
        with self._turn(event.repo, event.number):
            order = respond(self.access(event.repo), event, Caller(self.public_url))
            if order.cancel:
                self.queues.cancel_jobs(event.repo, event.number, but=order.start)
            if order.start:
                self.queues.add_jobs(order.start)
        log.info("%s#%d, %s: %s", event.repo, event.number, event.kind, order.summary)

    def _publish(self, stored: str) -> None:
        request = Request.model_validate_json(stored)
        caller = Caller(self.public_url and f"{self.public_url}/reports/{request.id}")
        with self._turn(request.repo, request.number):
            _, found = self.queues.records.results(request.id)
            awaited = set(request.hardware) - found.keys()
            if Hardware.CPU in awaited:
                return
            result = results.combine(request, found, awaited)
            said = results.finish(self.access(request.repo), request, result, caller, not awaited)
        log.info("%s#%d: %s", request.repo, request.number, said)

    @contextmanager
    def _turn(self, repo: str, number: int) -> Iterator[None]:
        """A long wait would let one pull request's events take every thread."""
        pull = f"{repo.lower()}#{number}"
        with self._turns:
            if not self._turns.wait_for(lambda: pull not in self._busy, _LONGEST_WAIT):
                raise AsvbotError("Another event of this pull request is being handled.")
            self._busy.add(pull)
        try:
            yield
        finally:
            with self._turns:
                self._busy.remove(pull)
                self._turns.notify_all()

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
                with self._turn(request.repo, request.number):
                    show_progress(self.access(request.repo), request, seconds, self.public_url)


def _register(name: str, work: Callable[[str], None], queues: Queues, patience: float) -> None:
    @DBOS.step(name=f"{name}-step")
    def step(identity: str, stored: str) -> None:
        """It waits for its next try in the queue, where it holds up nothing else."""
        first, _, count = identity.partition(_TRY)
        tries = int(count or 1)
        try:
            work(stored)
        except Exception as error:
            if isinstance(error, UsageError) or tries >= _MOST_TRIES:
                raise
            log.warning("%s, try %d: %s", first, tries, error)
            pause = min(max(0.1, patience) * 2**tries, max(0.5, 300 * patience))
            queues.add_later(name, f"{first}{_TRY}{tries + 1}", stored, pause)

    @DBOS.workflow(name=name)
    def workflow(stored: str) -> None:
        step(DBOS.workflow_id or "", stored)


def _logging_errors(chore: Callable[..., None], *arguments: str) -> None:
    try:
        chore(*arguments)
    except Exception as error:  # It comes round again.
        log.warning("%s: %s", type(error).__name__, error)
