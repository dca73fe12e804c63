"""Answers the bot's requests. Every worker runs this: the first, its forks, and theirs."""

from __future__ import annotations

import contextlib
import functools
import importlib
import io
import math
import os
import random
import re
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from . import holdings, inspecting, kernel_logs, messages, slots, threads, variables
from .asv_suite import AsvSuite
from .channel import Channel, encode
from .forking import Forks
from .remains import Watch
from .setups import SetUpOnce, try_setups
from .source import Failed, OpenCase, Skipped, Source, traceback_of

if TYPE_CHECKING:
    from .tracing import Tracer


class Server:
    """It has a method for each request, of the same name."""

    def __init__(self, descriptor: int) -> None:
        self._channel, self._pid = Channel(descriptor), os.getpid()
        self._forks = Forks()
        self._descriptors: list[int] = []
        self._request: tuple[str, dict[str, Any]]
        self._source: Source
        # The case as its suite has it, and as it is timed.
        self._opened: OpenCase
        self._case: OpenCase
        self._cores: set[int] = set()
        self._clocks: threads.Clocks | None = None
        self._tracer: Tracer | None = None

    def serve(self, pending: tuple[str, dict[str, Any]] | None = None) -> NoReturn:
        try:
            while True:
                self._request, pending = pending or self._receive(), None
                self._send(self._answer(*self._request))
        finally:
            self.end()

    def _serve_case(self, case: OpenCase) -> None:
        """From within `open`, since a test has to stay at its benchmark while that is timed.

        This answers `Open`. What `open` comes to is the answer to `Finish`, or to a request that
        has raised.
        """
        self._case = self._opened = case
        self._send(encode("done", None))
        try:
            while (request := self._receive())[0] != "Finish":
                self._send(self._result(*request))
        finally:
            self._unpin()
        self.use_setups("each")

    def _receive(self) -> tuple[str, dict[str, Any]]:
        message = None
        with contextlib.suppress(OSError):
            message = self._channel.receive()
        name, fields, self._descriptors = message or self.end()
        return name, fields

    def _send(self, reply: bytes) -> None:
        if os.getpid() != self._pid:  # A benchmark forked, and its child came back here.
            os._exit(0)
        try:
            self._channel.send(reply)
        except OSError:
            self.end()

    def end(self) -> NoReturn:
        self._forks.end_all()
        os._exit(0)

    def _result(self, name: str, fields: dict[str, Any]) -> bytes:
        return encode("done", getattr(self, _method_for(name))(**fields))

    def _answer(self, name: str, fields: dict[str, Any]) -> bytes:
        try:
            return self._result(name, fields)
        except Skipped as skip:
            return encode("skipped", str(skip))
        except BaseException as error:
            kernel_logs.flush()
            return encode(
                "failed", str(error) if isinstance(error, Failed) else traceback_of(error)
            )

    def use_suite(self, folder: str, aliases: dict[str, str], attributes: dict[str, Any]) -> None:
        self._suite, self._source = folder, AsvSuite(folder, aliases, attributes)

    def use_tests(self, **fields: Any) -> None:
        from .pytest_suite import PytestSuite  # Its imports would slow the start of asv's suites.
        from .requests import UseTests

        tests = UseTests(**fields)
        self._suite = tests.folder
        self._source = PytestSuite(tests, lambda: self.serve(self._request))

    def watch_variables(self, folder: str, packages: list[str]) -> None:
        variables.watch(folder, [*packages, os.path.basename(self._suite)])

    def start_trace(self, **fields: Any) -> None:
        from .tracing import Tracer  # Most processes are not traced.

        self._tracer = Tracer(**fields)

    def end_trace(self) -> dict[str, Any] | None:
        tracer, self._tracer = self._tracer, None
        return tracer.stop() if tracer else None

    def fork(self, folder: str) -> int:
        """The new process replies too, on its own socket, which tells the bot who it is."""
        channel, log = self._descriptors
        if self._tracer:
            self._tracer.catch_up()
        pid = self._forks.start()
        if pid:
            os.close(channel)
        else:
            self._channel, self._pid = Channel(channel), os.getpid()
            os.setpgid(0, 0)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os.chdir(folder)
            _show_each_line(True)
        os.close(log)
        if not pid:
            self._forks = Forks()
        return pid or self._pid

    def reap(self, pid: int, spare_its_children: bool) -> int:
        return self._forks.reap(pid, spare_its_children)

    def load(self, module: str | None, preload: tuple[str, str] | None, backend: str) -> None:
        self._source.load(module)
        if preload:
            try:
                getattr(importlib.import_module(preload[0]), preload[1])(backend)
            except NotImplementedError as reason:
                raise Skipped(str(reason) or "asvbot_preload skips it.") from reason

    def why_not_fork(self) -> str:
        return self._forks.why_not()

    def list_module(self, module: str) -> messages.ModuleListing:
        return self._source.list_module(module)

    def watch_remains(self, addresses_too: bool) -> None:
        self._watch = Watch(self._suite, addresses_too)

    def find_remains(self) -> messages.Remains:
        return self._watch.remains()

    def make_cache(self, location: messages.Location) -> None:
        self._source.make_cache(location)

    def open(
        self,
        location: messages.Location,
        choices: list[messages.Choice],
        seed: int,
        keeps_count: bool,
    ) -> messages.Notes:
        # Where a case's data lands in the heap can bias it the same way in every process.
        sizes = random.Random(seed)
        self._padding = [bytes(sizes.randrange(1 << bits)) for bits in range(4, 15) for _ in "ab"]
        return self._source.run(location, choices, keeps_count, self._serve_case)

    def take_value(self) -> float:
        traced = self._tracer.in_call(is_timed=True) if self._tracer else contextlib.nullcontext()
        with self._case.set_up(), traced:
            value = self._case.instrument.measure(1)
        if math.isnan(value):
            raise Skipped("The benchmark returned NaN.")
        if math.isinf(value):
            raise ValueError(f"The benchmark returned {value}.")
        return value

    def warm_up(self, setups: messages.Setups) -> messages.Attributes:
        self.use_setups(setups if setups == "once" else "each")
        attributes = slots.warm_up(self._case)
        self.use_setups(setups)
        self._start_timing()
        return attributes

    def try_setups(
        self, wanted: list[messages.Setups], packages: list[str]
    ) -> list[messages.Setups]:
        own = [*packages, os.path.basename(self._suite)]
        found, self._case = try_setups(self._opened, wanted, own)
        return found

    def use_setups(self, setups: messages.Setups) -> None:
        if isinstance(self._case, SetUpOnce) and setups != self._case.setups:
            held, self._case = self._case, self._opened
            held.close()
        if self._case is self._opened and setups != "each":
            self._case = SetUpOnce(self._opened, setups)

    def pin(self, core: int) -> None:
        self._unpin()
        self._cores = os.sched_getaffinity(0)
        threads.pin({core})
        self._clocks = threads.Clocks()

    def _start_timing(self) -> None:
        variables.stop()
        _show_each_line(False)

    def _unpin(self) -> None:
        if self._clocks:
            self._clocks.close()
            threads.pin(self._cores)
        self._clocks = None

    def time_slot(self, calls: int, lead_in: int) -> messages.Slot:
        return slots.time_slot(self._case, calls, lead_in, self._clocks)

    def probe(self, calls: int, placement: messages.Placement, lead_in: int) -> messages.Usage:
        with threads.placed(placement):
            return slots.probe(self._case, calls, lead_in)

    def inspect(self, outputs_folder: str, calls_on: bool) -> messages.Inspected:
        inspected = inspecting.Calls(self._case, self._tracer).inspect(outputs_folder, calls_on)
        self._start_timing()
        return inspected

    def start_profile(self, calls: int, threaded: bool, by_cpu: bool, perf: bool) -> None:
        from .profiling import Profiler  # Its imports would slow the start of every process.

        self._profiler = Profiler(self._case, calls, threaded, by_cpu, perf)

    def profile(self, seconds: float, placement: messages.Placement) -> None:
        self._profiler.run(seconds, placement)

    def end_profile(self, seconds: float, py_spy: str, of_helpers: float) -> messages.Stacks:
        return self._profiler.finish(seconds, py_spy, of_helpers)

    def time_kernels(self, calls: int) -> dict[str, float]:
        return inspecting.time_kernels(self._case, calls)

    def find_leftovers(self) -> messages.Leftovers:
        return messages.Leftovers(
            threads.keeps_running(), holdings.has_accelerator(), holdings.share_of_memory()
        )

    def time_imports(self, package: str, submodules: list[str]) -> list[str]:
        from .importing import time_imports  # Or every process would import subprocess.

        return time_imports(package, submodules)

    def find_imports(self, packages: list[str], checkout: str | None) -> messages.Imported:
        return holdings.imported(packages, checkout, self._source.is_own)


@functools.lru_cache(maxsize=None)
def _method_for(request: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", request).lower()


def _show_each_line(at_once: bool) -> None:
    """A crash would lose what is buffered, but timed calls should print as cheaply as in asv."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        with contextlib.suppress(ValueError):
            sys.stdout.reconfigure(line_buffering=at_once)


def serve(descriptor: int) -> None:
    Server(descriptor).serve()
