"""One pytest session, taken a step at a time so that forks can share the steps so far."""

from __future__ import annotations

import faulthandler
import io
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import ConftestImportFailure, _prepareconfig

from ..messages import Choice, Location, ModuleListing, Notes
from ..requests import UseTests
from ..source import Failed, OpenCase, Skipped
from . import listing
from .outcomes import reason_of, text_of
from .running import Fixtures, Test

_ARGUMENTS = ("--capture=no", "--color=no", "--tb=short", "-o", "faulthandler_timeout=0")
# Whatever the project's `addopts` say: benchmarks run, here, and on the same data on both sides.
_OPTIONS = {
    "benchmark_only": True,
    "benchmark_skip": False,
    "benchmark_disable": False,
    "benchmark_enable": True,
    "forked": False,
    "reruns": 0,
    "showlocals": False,
    "usepdb": False,
    "lf": False,
    "stepwise": False,
    "maxfail": 0,
}
_TIMING_PLUGINS = ("pytest_benchmark.plugin", "pytest_codspeed.plugin")
_LEAVES_THEM_OUT = re.compile(r"\bnot ((?:codspeed_)?benchmark)\b")


class Session:
    """It is also the plugin through which we see what pytest collects."""

    def __init__(self, tests: UseTests) -> None:
        self._tests, self._pid, self._fixtures = tests, os.getpid(), Fixtures()
        self._argnames: dict[str, list[Sequence[str]]] = defaultdict(list)
        self._uncollected: list[tuple[Any, Any]] = []
        self._functions: dict[str, listing.Function] | None = None
        self._files: dict[str, str] = {}
        try:
            self._config = _prepareconfig([*tests.paths, *tests.arguments, *_ARGUMENTS], [self])
            self._configure(self._config)
        except ConftestImportFailure as error:
            raise (error.__cause__ or error) from None
        except pytest.UsageError as error:
            raise Failed(f"pytest: {error}") from None
        self._session = pytest.Session.from_config(self._config)
        self._config.hook.pytest_sessionstart(session=self._session)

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
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = []  # pytest-cov would trace every call.
        # After the installed plugins and before the conftests, as the later fixture wins.
        early_config.pluginmanager.register(self._fixtures)
        yield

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
        options = vars(config.option)
        options.update({name: value for name, value in _OPTIONS.items() if name in options})
        options["markexpr"] = _LEAVES_THEM_OUT.sub(r"(\1 or not \1)", options["markexpr"])
        if options.get("randomly_seed") == "default":
            options["randomly_seed"] = 0
        for name in listing.MARKERS:
            config.addinivalue_line("markers", f"{name}: the test is a benchmark")
        config._do_configure()
        # Their options and hooks stay known, for the conftests that use them.
        for plugin in config.pluginmanager.get_plugins():
            if getattr(plugin, "__name__", None) in _TIMING_PLUGINS:
                config.pluginmanager.unregister(plugin)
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
