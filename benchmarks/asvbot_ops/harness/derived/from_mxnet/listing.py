"""The installed MXNet's registry of operators.

It is read in a process of its own, as loading MXNet would fix the settings that a backend must
choose. Run as a script, this file prints it as JSON.
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import runpy
import subprocess
import sys
from typing import Any, Iterator, NamedTuple


class Signature(NamedTuple):
    name: str
    aliases: list[str]
    # Each argument's type, as MXNet words it: "NDArray-or-Symbol", "int, required".
    arguments: dict[str, str]


def registry() -> list[Signature]:
    """Without the backward operators, which their forward ones reach. Empty with no MXNet."""
    spec = importlib.util.find_spec("mxnet")
    if spec is None or spec.origin is None:
        return []
    command = [sys.executable, "-I", "-S", __file__, os.path.dirname(spec.origin)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Cannot read MXNet's registry:\n{done.stderr}")
    found = (Signature(*row) for row in json.loads(done.stdout.splitlines()[-1]))
    return [each for each in found if "backward" not in each.name.lower()]


def _signatures(library: Any) -> Iterator[Signature]:
    texts = ctypes.POINTER(ctypes.c_char_p)
    count, names = ctypes.c_uint(), texts()
    library.MXListAllOpNames(ctypes.byref(count), ctypes.byref(names))
    aliases: dict[int | None, list[str]] = {}
    for alias in names[: count.value]:
        handle = ctypes.c_void_p()
        library.NNGetOpHandle(alias, ctypes.byref(handle))
        aliases.setdefault(handle.value, []).append(alias.decode())
    for address, same in aliases.items():
        name, unused, keys, types = ctypes.c_char_p(), ctypes.c_char_p(), texts(), texts()
        results = (name, unused, count, keys, types, texts(), unused, unused)
        library.MXSymbolGetAtomicSymbolInfo(ctypes.c_void_p(address), *map(ctypes.byref, results))
        arguments = {keys[n].decode(): types[n].decode() for n in range(count.value)}
        yield Signature((name.value or b"").decode(), same, arguments)


if __name__ == "__main__":
    paths = runpy.run_path(os.path.join(sys.argv[1], "libinfo.py"))["find_lib_path"]()
    print(json.dumps(sorted(_signatures(ctypes.CDLL(paths[0])))), flush=True)
    os._exit(0)  # The library's own shutdown expects an engine that never started.
