"""Answers the bot's requests: one line of JSON each way, on a socket that benchmarks do not see."""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import random
import sys
import tempfile
import traceback
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.benchmarks.mark import SkipNotImplemented

from . import discovery, holdings, inspecting, threads, tracing
from .running import RunningCase


class Server:
    def __init__(self, suite: str) -> None:
        self._suite = suite
        self._case: RunningCase
        self._padding: list[bytes] = []
        self._profile: Any = None
        self._home = os.getcwd()
        update_sys_path(suite)

    def discover(self) -> dict[str, Any]:
        return discovery.discover(os.path.basename(self._suite))

    def make_cache(self, location: list[Any], folder: str) -> None:
        os.chdir(folder)
        cache = discovery.load(*location).do_setup_cache()
        with open("cache.pickle", "wb") as file:
            pickle.dump(cache, file)

    def open(self, location: list[Any], index: int, folder: str | None, seed: int) -> None:
        os.chdir(folder or tempfile.mkdtemp(dir=self._home))
        # Where a case's data lands in the heap can bias it the same way in every process.
        sizes = random.Random(seed)
        self._padding = [bytes(sizes.randrange(1 << bits)) for bits in range(4, 15) for _ in "ab"]
        self._case = RunningCase(discovery.load_to_run(*location), index)

    def inspect(self, opening: dict[str, Any], outputs_folder: str, trace: bool) -> dict[str, Any]:
        traced: dict[str, Any] = {}
        with tracing.tracing(traced) if trace else contextlib.nullcontext():
            self.open(**opening)
            kernels = inspecting.kernels_of(self._case)
        return {**inspecting.account_of(self._case, kernels, outputs_folder), **traced}

    def profile(self, seconds: float) -> None:
        from .profiling import Profile

        self._profile = self._profile or Profile(self._case)
        self._profile.run(seconds)

    def profile_result(self) -> Any:
        return self._profile.result()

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

    def origins(self, packages: list[str], folder: str | None) -> tuple[dict[str, str], bool]:
        """Where those of `packages` that are loaded came from, and whether any did from `folder`.

        The suite's own modules do not count.
        """
        files = {
            vars(module).get("__name__"): vars(module).get("__file__") for module in _modules()
        }
        files = {n: f for n, f in files.items() if f and not f.startswith(self._suite + os.sep)}
        found = {name: os.path.realpath(str(files[name])) for name in packages if name in files}
        return found, any(str(file).startswith(f"{folder}{os.sep}") for file in files.values())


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
