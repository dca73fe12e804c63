"""Run as a script: `python launch.py CHANNEL_FD SUITE_DIR ASV_RUNNER_DIR [--own-peak]`."""

from __future__ import annotations

import contextlib
import ctypes
import importlib.metadata
import importlib.util
import os
import signal
import sys
import types

_PR_SET_PDEATHSIG = 1


def load_package(name: str, folder: str) -> None:
    """Imports one package without exposing its neighbours to the benchmarks."""
    spec = importlib.util.spec_from_file_location(
        name, os.path.join(folder, "__init__.py"), submodule_search_locations=[folder]
    )
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def load_asv_runner(folder: str) -> None:
    """Loads the bot's pinned copy, putting off its import of pympler, which imports NumPy."""
    load_package("asv_runner", folder)
    deferred = types.ModuleType("pympler.asizeof")
    vars(deferred)["asizeof"] = lambda x: importlib.import_module("pympler.asizeof").asizeof(x)
    sys.modules["pympler.asizeof"] = deferred
    # It would parse every installed package's metadata, to find those named asv_bench*.
    everything = importlib.metadata.distributions
    plugins = [each for each in everything() if "asv_bench" in str(getattr(each, "_path", ""))]
    vars(importlib.metadata)["distributions"] = lambda: plugins
    importlib.import_module("asv_runner.discovery")
    vars(importlib.metadata)["distributions"] = everything
    del sys.modules["pympler.asizeof"]


def forget_inherited_peak_memory() -> None:
    """A process starts with its parent's peak memory as its own. A fork starts from now."""
    child = os.fork()
    if child:
        status = os.waitpid(child, 0)[1]
        if os.WIFSIGNALED(status):
            os.kill(os.getpid(), os.WTERMSIG(status))
        os._exit(os.WEXITSTATUS(status))


def die_with_parent(by: int) -> None:
    """On Linux. Elsewhere a process that is busy when the bot is killed ends with its call."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by)


def main() -> None:
    channel, suite, asv_runner, *flags = sys.argv[1:]
    die_with_parent(signal.SIGKILL)
    if "--own-peak" in flags:
        forget_inherited_peak_memory()
        die_with_parent(signal.SIGKILL)
    # When memory runs out, the kernel should end the case that ate it.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    load_asv_runner(asv_runner)
    load_package("_asvbot_worker", here)
    importlib.import_module("_asvbot_worker.server").serve(int(channel), suite)


if __name__ == "__main__":
    main()
