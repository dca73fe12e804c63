"""Imports the project in a new interpreter, under `-X importtime`."""

from __future__ import annotations

import os
import subprocess
import sys

_MARK = "asvbot: next"
_PROGRAM = f"""
import os, sys
os.write(2, b"\\n{_MARK}\\n")
package, *submodules = sys.argv[1:]
del sys.argv[1:]
__import__(package)
os.write(2, b"\\n{_MARK}\\n")
for name in submodules:
    try:
        __import__(name)
    except Exception:
        pass
os._exit(0)
"""


def time_imports(package: str, submodules: list[str]) -> list[str]:
    """The logs of Python's start, of the package and of the rest. Fewer if the package fails."""
    command = [sys.executable, "-X", "importtime", "-c", _PROGRAM, package, *submodules]
    environ = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    # Not a pipe, which a process that the import starts would keep open.
    with open("importtime.log", "w+", errors="replace") as log:
        subprocess.run(command, env=environ, stdout=subprocess.DEVNULL, stderr=log)
        log.seek(0)
        return log.read().split(_MARK)
