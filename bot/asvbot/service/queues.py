"""The queues and what goes on them. Their names and arguments are stored data."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from platformdirs import user_data_dir

from asvbot.choices import Hardware
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.events import Event
from asvbot.model import Report
from asvbot.service.records import Records
from asvbot.triggers.request import Request

GITHUB = "github"
WAITING, DELAYED, RUNNING = "ENQUEUED", "DELAYED", "PENDING"
# DBOS runs only the work of its own version. Ours stays, so that jobs outlive an upgrade.
_VERSION = "1"
_NAME = "asvbot"
_LULL, _LONGEST_BURST = 0.1, 10


def database_url(given: str | None) -> str:
    """A URL as it is; anything else is the path of a SQLite file."""
    if given and "://" in given:
        return given.replace("postgres://", "postgresql://", 1)
    path = Path(given or Path(user_data_dir(_NAME), "jobs.sqlite")).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return f"sqlite:///{path}"


class Queues:
    def __init__(self, url: str) -> None:
        self._url = url
        self._delivered_at = 0.0
        try:
            self.records = Records(url)
        except (sqlalchemy.exc.ArgumentError, ValueError) as error:
            raise UsageError("The database is neither a path nor a PostgreSQL URL.") from error
        except sqlalchemy.exc.DBAPIError as error:
            raise AsvbotError(f"Cannot open the database: {error.orig}") from error

    def launch(self, executor: str, listen_to: Sequence[str], patience: float) -> None:
        """Once this process's workflows are registered."""
        # The default is pickle, by which a worker could run code in the server.
        shared: dict[str, Any] = {
            "system_database_url": self._url,
            "serializer": DBOSPortableJSONSerializer(),
        }
        own: Any = {"name": _NAME, "executor_id": executor, "application_version": _VERSION}
        DBOS(config=own | shared | {"log_level": "WARNING"})
        DBOS.listen_queues(listen_to)
        DBOS.launch()
        self._client = DBOSClient(application_name=_NAME, **shared)
        for name in listen_to:
            at_once, pause = (8, 0.25) if name == GITHUB else (1, max(0.25, patience))
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=pause)

    def add_delivery(self, delivery: str, event: Event) -> None:
        self._add(GITHUB, "respond", f"delivery:{delivery}", event.model_dump_json())
        self._delivered_at = time.monotonic()

    def wait_for_a_lull(self) -> None:
        """Work on deliveries would delay the acknowledgements of a burst, which GitHub times."""
        deadline = time.monotonic() + _LONGEST_BURST
        while time.monotonic() < min(deadline, self._delivered_at + _LULL):
            time.sleep(_LULL)

    def add_jobs(self, request: Request) -> None:
        for hardware in request.hardware:
            # A run of the pull request must not cancel that of its merge group.
            number = 0 if request.group else request.number
            job = f"{_jobs_of(request.repo, number)}{request.id}:{hardware}"
            self._add(hardware.value, "measure", job, request.model_dump_json(), hardware.value)

    def add_result(self, request: Request, hardware: Hardware, result: Report | str) -> None:
        self.records.keep(request, hardware, result)
        self._add(GITHUB, "publish", f"publish:{request.id}:{hardware}", request.model_dump_json())

    def add_later(self, workflow: str, identity: str, argument: str, seconds: float) -> None:
        self._add(GITHUB, workflow, identity, argument, delay_seconds=seconds)

    def cancel_jobs(self, repo: str, number: int, but: Request | None) -> None:
        for job in self.work("measure", [WAITING, RUNNING], _jobs_of(repo, number)):
            if not (but and but.id in job.workflow_id):
                self._client.cancel_workflow(job.workflow_id)

    def is_cancelled(self, job: str) -> bool:
        found = self._client.list_workflows(workflow_ids=[job], load_input=False)
        return any(each.status == "CANCELLED" for each in found)

    def work(
        self, name: str | list[str], statuses: list[str], prefix: str | None = None
    ) -> list[WorkflowStatus]:
        return self._client.list_workflows(
            name=name, status=statuses, workflow_id_prefix=prefix, load_output=False
        )

    def _add(
        self, queue: str, workflow: str, identity: str, *arguments: str, **more: float
    ) -> None:
        """A second addition with the same identity does nothing."""
        options: Any = {"queue_name": queue, "workflow_name": workflow, "workflow_id": identity}
        self._client.enqueue(options | {"app_version": _VERSION} | more, *arguments)


def job_of(work: WorkflowStatus) -> tuple[Request, Hardware]:
    assert work.input
    request, hardware = work.input["args"]
    return Request.model_validate_json(request), Hardware(hardware)


def _jobs_of(repo: str, number: int) -> str:
    return f"job:{repo.lower()}#{number}:"
