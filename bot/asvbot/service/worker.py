"""A machine that takes the jobs that its hardware can run, one at a time."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from dbos import DBOS
from filelock import FileLock

from asvbot.choices import Hardware
from asvbot.config.settings import GPU_BACKENDS
from asvbot.errors import AsvbotError
from asvbot.host.cache import cache_dir
from asvbot.model import Report
from asvbot.service.queues import Queues
from asvbot.triggers.request import Request

log = logging.getLogger("asvbot")

_MOST_TRIES = 4


@dataclass
class Worker:
    queues: Queues
    name: str
    backends: Sequence[str]
    # Why there is no sandbox, where there is none.
    no_sandbox: str
    is_disposable: bool
    patience: float
    _job: str = ""
    _seconds_left: float | None = None
    _is_cancelled: bool = False

    def serve(self) -> None:
        @DBOS.step(name="measure-step")
        def step(job: str, stored: str, hardware: str) -> None:
            request = Request.model_validate_json(stored)
            result = self._measure(job, request, Hardware(hardware))
            if not self.queues.is_cancelled(job):
                self.queues.add_result(request, Hardware(hardware), result)

        @DBOS.workflow(name="measure", max_recovery_attempts=_MOST_TRIES)
        def measure(stored: str, hardware: str) -> None:
            step(DBOS.workflow_id or "", stored, hardware)

        kinds = {Hardware.GPU if name in GPU_BACKENDS else Hardware.CPU for name in self.backends}
        self._beat()
        self.queues.launch(self.name, sorted(kind.value for kind in kinds), self.patience)
        log.info("The worker %s takes %s jobs.", self.name, " and ".join(sorted(kinds)))
        while True:
            time.sleep(max(0.5, 5 * self.patience))
            try:
                self._beat()
            except Exception as error:  # The database will be back.
                log.warning("No heartbeat: %s", error)

    def _beat(self) -> None:
        job = self._job
        self.queues.records.beat(self.name, ", ".join(self.backends), job, self._seconds_left)
        if job and self.queues.is_cancelled(job) and job == self._job:
            self._is_cancelled = True

    def _measure(self, job: str, request: Request, hardware: Hardware) -> Report | str:
        if request.is_fork and self.no_sandbox and not self.is_disposable:
            return f"This worker has no sandbox, so it refuses a fork's code. {self.no_sandbox}"
        cache_dir().mkdir(parents=True, exist_ok=True)
        # Each queue hands over a job, and two at once would spoil each other's times.
        with FileLock(cache_dir() / "worker.lock"):
            if self.queues.is_cancelled(job):
                return "It was cancelled."
            self._job, self._seconds_left, self._is_cancelled = job, None, False
            try:
                return request.measure(hardware, {}, not self.no_sandbox, self._watch)
            finally:
                self._job = ""

    def _watch(self, seconds_left: float | None) -> None:
        self._seconds_left = seconds_left
        if self._is_cancelled:
            raise AsvbotError("It was cancelled.")
