"""One pytest session, taken a step at a time so that forks can share the steps so far."""

from __future__ import annotations

import faulthandler
import io
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

from ..messages import Choice, Location, ModuleListing, Notes
from ..requests import UseTests
from ..source import Failed, OpenCase, Skipped
from . import command_line, listing
from .outcomes import reason_of, text_of
from .running import Fixtures, Test

_TIMING_PLUGINS = ("pytest_benchmark.plugin", "pytest_codspeed.plugin")


class Session:
    """It is also the plugin through which we see what pytest collects."""

    def __init__(self, tests: UseTests, on_start: Callable[[Session], NoReturn]) -> None:
        self._tests, self._pid, self._fixtures = tests, os.getpid(), Fixtures()
        self._on_start = on_start
        self._argnames: dict[str, list[Sequence[str]]] = defaultdict(list)
        self._uncollected: list[tuple[Any, Any]] = []
        self._functions: dict[str, listing.Function] | None = None
        self._files: dict[str, str] = {}

    def start(self) -> NoReturn:
        """`on_start` is called from within pytest, so that plugins' wrappers are still in force."""
        status = pytest.main(command_line.begin(self._tests), [self])
        sys.stdout.flush()
        sys.stderr.flush()
        has_said_why = status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR)
        raise Failed("" if has_said_why else f"pytest exited at once, with status {int(status)}.")

    def collect(self, file: str | None) -> None:
        """Only that file, if one is given."""
        if self._functions is not None:
            return
        if file:
            self._config.args = [os.path.join(self._tests.folder, file)]
        try:
            self._config.hook.pytest_collection(session=self._session)
        except pytest.UsageError as error:
            if not (file and self._uncollected):
                raise Failed(f"pytest: {error}") from None
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for item in self._session.items:
            is_function = isinstance(item, pytest.Function)
            if is_function and (listing.has_fixture(item) or listing.marker_of(item)):
                found[self._name(item)][item.nodeid] = item
                self._files[self._name(item)] = os.path.relpath(item.path, self._tests.folder)
        for _, report in self._uncollected if file and not found else ():
            raise Skipped(reason_of(report)) if report.skipped else Failed(text_of(report))
        self._functions = {
            name: listing.Function(list(items.values()), self._argnames[name], self._tests.aliases)
            for name, items in found.items()
        }

    def listing(self) -> ModuleListing:
        self.collect(None)
        entries = tuple(
            function.entry(name, self._files[name], self._tests.tree)
            for name, function in (self._functions or {}).items()
        )
        errors: dict[str, str] = {}
        skips: dict[str, str] = {}
        uncollected = {}
        for collector, report in self._uncollected:
            name = self._name(collector)
            uncollected[name] = reason_of(report) if report.skipped else text_of(report)
            if self._may_hold_benchmarks(collector.path):
                (skips if report.skipped else errors)[name] = uncollected[name]
        self._finish()
        return ModuleListing(entries, (), errors, skips, uncollected)

    def run(
        self,
        location: Location,
        choices: Sequence[Choice],
        keeps_count: bool,
        serve: Callable[[OpenCase], None],
    ) -> Notes:
        function = (self._functions or {}).get(location[2])
        if function is None:
            raise Failed("pytest does not collect this test when it is given only the test's file.")
        faulthandler.enable(2)  # pytest's copy of that descriptor leads to the parent's log.
        test = Test(function.item(choices), keeps_count, self._tests.attributes, serve)
        self._fixtures.benchmark = test.benchmark
        try:
            return test.run()
        finally:
            self._finish()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Iterator[None]:
        # The plugins' before any conftest is imported, and then the conftests' own.
        command_line.add_switches(early_config, args, self._tests.arguments)
        early_config.known_args_namespace.cov_source = []  # pytest-cov would trace every call.
        # After the installed plugins and before the conftests, as the later fixture wins.
        early_config.pluginmanager.register(self._fixtures)
        yield
        command_line.add_switches(early_config, args, self._tests.arguments)

    def pytest_cmdline_main(self, config: Any) -> NoReturn:
        """In place of pytest's own, after those of the plugins and the conftests."""
        self._config, self._session = config, pytest.Session.from_config(config)
        self._session.exitstatus = pytest.ExitCode.OK
        self._configure(config)
        config.hook.pytest_sessionstart(session=self._session)
        self._on_start(self)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_generate_tests(self, metafunc: Any) -> Iterator[None]:
        parametrize, seen = metafunc.parametrize, self._argnames[self._name(metafunc.definition)]
        seen.clear()

        def noting(argnames: str | Sequence[str], *args: Any, **kwargs: Any) -> None:
            seen.append(re.findall(r"\w+", argnames) if isinstance(argnames, str) else argnames)
            parametrize(argnames, *args, **kwargs)

        metafunc.parametrize = noting
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        report = (yield).get_result()
        if not report.passed:
            self._uncollected.append((collector, report))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """Its clock would run on while the test waits for the other side."""
        return True

    def _configure(self, config: Any) -> None:
        for name in listing.MARKERS:
            config.addinivalue_line("markers", f"{name}: the test is a benchmark")
        command_line.overrule(config)
        config._do_configure()
        command_line.overrule(config)
        # They stay registered, for the conftests that look for them, but take no part in the run.
        for plugin in config.pluginmanager.get_plugins():
            if getattr(plugin, "__name__", None) in _TIMING_PLUGINS:
                for hook in config.pluginmanager.get_hookcallers(plugin):
                    if not hook.name.startswith("pytest_benchmark_"):
                        hook._remove_plugin(plugin)
        if config.pluginmanager.has_plugin("terminalreporter"):
            config.get_terminal_writer()._file = io.StringIO()

    def _finish(self) -> None:
        """What a parent has started, its other forks still need."""
        if os.getpid() == self._pid:
            self._config.hook.pytest_sessionfinish(session=self._session, exitstatus=0)
            self._config._ensure_unconfigure()

    def _name(self, node: Any) -> str:
        return listing.name_of(node, self._tests.folder)

    def _may_hold_benchmarks(self, path: Path) -> bool:
        """An ordinary test that lacks its dependencies is none of our business."""
        return any(
            "bench" in os.path.relpath(file, self._tests.folder) or b"bench" in file.read_bytes()
            for file in (path.rglob("*.py") if path.is_dir() else [path])
        )
