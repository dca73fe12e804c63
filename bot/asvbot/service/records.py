"""Our own two tables beside the queues: the workers' heartbeats, and the jobs' results."""

import gzip
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

import sqlalchemy as sql
from filelock import FileLock

from asvbot.choices import Hardware
from asvbot.model import Report
from asvbot.report import markdown
from asvbot.report.store import report_bytes, report_from
from asvbot.triggers.request import Request

_TABLES = sql.MetaData()
_WORKERS = sql.Table(
    "asvbot_workers",
    _TABLES,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("backends", sql.Text),
    sql.Column("heard_at", sql.Double),
    sql.Column("job", sql.Text),
    sql.Column("seconds_left", sql.Double),
)
_RESULTS = sql.Table(
    "asvbot_results",
    _TABLES,
    sql.Column("run", sql.Text, primary_key=True),
    sql.Column("hardware", sql.Text, primary_key=True),
    sql.Column("ended_at", sql.Double, index=True),
    sql.Column("request", sql.Text),
    # The headline, or the error where there is no report.
    sql.Column("summary", sql.Text),
    sql.Column("report", sql.LargeBinary),
)


class Records:
    def __init__(self, url: str) -> None:
        is_file = url.startswith("sqlite")
        self._engine = sql.create_engine(
            url.replace("postgresql://", "postgresql+psycopg://", 1),
            pool_pre_ping=True,
            connect_args={"timeout": 60} if is_file else {"connect_timeout": 10},
        )
        # SQLite does not wait for another connection that is also switching to WAL.
        lock = FileLock(f"{self._engine.url.database}.lock") if is_file else nullcontext()
        with lock, self._engine.begin() as database:
            # Readers then never hold up a delivery; and two processes may start at once.
            first = "PRAGMA journal_mode=WAL" if is_file else "SELECT pg_advisory_xact_lock(7301)"
            database.execute(sql.text(first))
            for table in _TABLES.sorted_tables:
                database.execute(sql.schema.CreateTable(table, if_not_exists=True))
                for index in table.indexes:
                    database.execute(sql.schema.CreateIndex(index, if_not_exists=True))

    def beat(self, name: str, backends: str, job: str, seconds_left: float | None) -> None:
        row = {"backends": backends, "job": job, "seconds_left": seconds_left}
        row["heard_at"] = time.time()
        with self._engine.begin() as database:
            if not database.execute(_WORKERS.update().filter_by(name=name), row).rowcount:
                database.execute(_WORKERS.insert(), {**row, "name": name})

    def workers(self) -> Sequence[Any]:
        return self._rows(_WORKERS.select().order_by(_WORKERS.c.name))

    def keep(self, request: Request, hardware: Hardware, result: Report | str) -> None:
        """The first result of a job stands."""
        row: dict[str, object] = {"run": request.id, "hardware": hardware.value}
        row |= {"request": request.model_dump_json(), "ended_at": time.time()}
        if isinstance(result, str):
            row["summary"] = result.replace("\0", " ")  # PostgreSQL's text cannot hold it.
        else:
            row["summary"] = markdown.headline(result)
            row["report"] = gzip.compress(report_bytes(result), compresslevel=3)
        with suppress(sql.exc.IntegrityError), self._engine.begin() as database:
            database.execute(_RESULTS.insert(), row)

    def results(self, run: str) -> tuple[Request | None, dict[Hardware, Report | str]]:
        rows = self._rows(_RESULTS.select().filter_by(run=run))
        return Request.model_validate_json(rows[0].request) if rows else None, {
            Hardware(row.hardware): (
                report_from(gzip.decompress(row.report), run) if row.report else row.summary
            )
            for row in rows
        }

    def latest(self, most: int) -> Sequence[Any]:
        columns = (column for column in _RESULTS.c if column.name != "report")
        return self._rows(sql.select(*columns).order_by(_RESULTS.c.ended_at.desc()).limit(most))

    def _rows(self, query: Any) -> Sequence[Any]:
        with self._engine.connect() as database:
            return database.execute(query).all()
