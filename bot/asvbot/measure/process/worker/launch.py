"""Run as a script: `python launch.py CHANNEL_FD ASV_RUNNER_DIR SEED`."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
import types


def load_package(name: str, folder: str) -> None:
    """Imports one package without exposing its neighbours to the benchmarks."""
    spec = importlib.util.spec_from_file_location(
        name, os.path.join(folder, "__init__.py"), submodule_search_locations=[folder]
    )
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def load_asv_runner(folder: str) -> None:
    """Loads the bot's pinned copy without its two slow imports, of which one imports NumPy."""
    load_package("asv_runner", folder)
    stand_ins: dict[str, dict[str, object]] = {
        "pympler.asizeof": {"asizeof": _asizeof},
        # It would parse every installed package's metadata, to find those named asv_bench*.
        "importlib.metadata": {"distributions": _plugins},
    }
    for name in stand_ins.keys() - sys.modules.keys():
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(stand_ins[name], is_stand_in=True)
    importlib.import_module("asv_runner.discovery")
    for name in stand_ins:
        if hasattr(sys.modules.get(name), "is_stand_in"):
            del sys.modules[name]


def _asizeof(value: object) -> object:
    return importlib.import_module("pympler.asizeof").asizeof(value)


def _plugins() -> list[object]:
    del sys.modules["importlib.metadata"]
    names = (name for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder))
    if not any("asv_bench" in name for name in names):
        return []
    return list(importlib.import_module("importlib.metadata").distributions())


def main() -> None:
    channel, asv_runner, seed, *has_restarted = sys.argv[1:]
    # When memory runs out, the kernel should end the case that ate it.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    load_package("_asvbot_worker", here)
    layout = importlib.import_module("_asvbot_worker.layout")
    # The bot has done this, but Ubuntu's AppArmor profile for bubblewrap undoes it.
    if not has_restarted and layout.fix():
        os.execv(sys.executable, [sys.executable, *sys.argv, "restarted"])
    layout.shift(int(seed))
    load_asv_runner(asv_runner)
    importlib.import_module("_asvbot_worker.server").serve(int(channel))


if __name__ == "__main__":
    main()
