"""An asv suite as a source of cases, read and run by the bot's pinned copy of asv-runner."""

from __future__ import annotations

import gc
import importlib
import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_modules

from ..coroutines import finished
from ..messages import Choice, Location, ModuleListing, Notes
from ..source import OpenCase
from . import listing, loading
from .case import CACHE_FILE, AsvCase
from .parameters import Parameters


class AsvSuite:
    def __init__(self, folder: str, aliases: dict[str, str], attributes: dict[str, Any]) -> None:
        self._folder, self._package = folder, os.path.basename(folder)
        self._parameters = Parameters(aliases)
        self._attributes = type("Attributes", (), attributes)
        update_sys_path(folder)

    def is_own(self, file: str) -> bool:
        return file.startswith(self._folder + os.sep)

    def load(self, module: str | None) -> None:
        if module is None:
            list(disc_modules(self._package, ignore_import_errors=True))
        else:
            importlib.import_module(self._full_name(module))

    def list_module(self, module: str) -> ModuleListing:
        imported = importlib.import_module(self._full_name(module))
        return listing.list_module(imported, self._parameters)

    def make_cache(self, location: Location) -> None:
        cache = finished(self._benchmark(location).do_setup_cache())
        with open(CACHE_FILE, "wb") as file:
            pickle.dump(cache, file)
        gc.collect()  # This process is about to be killed, and files may wait to be flushed.

    def run(
        self,
        location: Location,
        choices: Sequence[Choice],
        keeps_count: bool,
        serve: Callable[[OpenCase], None],
    ) -> Notes:
        benchmark = self._benchmark(location)
        benchmark._current_params = self._parameters.chosen(benchmark._params, choices)
        benchmark._attr_sources.insert(0, self._attributes)
        serve(AsvCase(benchmark))
        return Notes("", {})

    def _benchmark(self, location: Location) -> loading.Benchmark:
        module, owner, function = location
        return loading.to_run(importlib.import_module(self._full_name(module)), owner, function)

    def _full_name(self, module: str) -> str:
        return f"{self._package}.{module}" if module else self._package
