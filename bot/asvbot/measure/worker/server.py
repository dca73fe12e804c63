"""Answers the bot's requests: one line of JSON each way, on a socket that benchmarks do not see."""

from __future__ import annotations

import json
import os
import pickle
import random
import sys
import traceback
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.benchmarks.mark import SkipNotImplemented

from . import discovery, holdings, inspecting, threads
from .running import RunningCase


class Server:
    def __init__(self, suite: str) -> None:
        self._suite = suite
        self._case: RunningCase
        self._padding: list[bytes] = []
        update_sys_path(suite)

    def discover(self) -> dict[str, Any]:
        return discovery.discover(os.path.basename(self._suite))

    def make_cache(self, location: list[Any], folder: str) -> None:
        os.chdir(folder)
        cache = discovery.load(*location).do_setup_cache()
        with open("cache.pickle", "wb") as file:
            pickle.dump(cache, file)

    def open(self, location: list[Any], index: int, folder: str, seed: int) -> None:
        os.chdir(folder)
        # Where a case's data lands in the heap can bias it the same way in every process.
        sizes = random.Random(seed)
        self._padding = [bytes(sizes.randrange(1 << bits)) for bits in range(4, 15) for _ in "ab"]
        self._case = RunningCase(discovery.load_to_run(*location), index)

    def inspect(self, opening: dict[str, Any], outputs_folder: str) -> dict[str, Any]:
        self.open(**opening)
        return inspecting.inspect(self._case, outputs_folder)

    def value(self) -> float:
        return self._case.value()

    def attributes(self) -> dict[str, Any]:
        return self._case.attributes()

    def pin(self, core: int | None) -> None:
        self._case.pin(core)

    def slot(self, calls: int, lead_in: int) -> dict[str, float]:
        return self._case.slot(calls, lead_in)

    def close(self) -> dict[str, Any]:
        if hasattr(self, "_case"):
            self._case.pin(None)
            del self._case
        return {
            "thread_running": threads.keeps_running(),
            "accelerator": holdings.has_accelerator(),
            "share_of_memory": holdings.share_of_memory(),
        }

    def imports_from(self, folder: str) -> bool:
        """Whether any module but the suite's own came from `folder`."""
        files = [vars(module).get("__file__") for module in _modules()]
        inside = [file for file in files if file and file.startswith(folder + os.sep)]
        return any(not file.startswith(self._suite + os.sep) for file in inside)


def _modules() -> list[Any]:
    return [module for module in list(sys.modules.values()) if isinstance(module, type(sys))]


def serve(descriptor: int, suite: str) -> None:
    os.set_inheritable(descriptor, False)
    server = Server(suite)
    own_pid = os.getpid()
    with open(descriptor, "rb") as requests, open(descriptor, "wb", closefd=False) as replies:
        for line in requests:
            action, arguments = json.loads(line)
            try:
                reply = json.dumps({"result": getattr(server, action)(**arguments)})
            except SkipNotImplemented as skip:
                reply = json.dumps({"skipped": str(skip)})
            except Exception:
                reply = json.dumps({"error": traceback.format_exc()})
            if os.getpid() != own_pid:  # A benchmark forked, and its child came back here.
                os._exit(0)
            replies.write(reply.encode() + b"\n")
            replies.flush()
