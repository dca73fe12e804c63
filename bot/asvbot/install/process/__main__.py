"""Its arguments are the file that holds the request, and the file for the result."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path

from asvbot.host.toolbox import uv_program
from asvbot.install.process import logins
from asvbot.install.requests import InstallRequest, Result

_PR_SET_PDEATHSIG = 1


def _install(request: InstallRequest) -> Result:
    # Each kind's imports would slow the other.
    if needs := request.recipe.needs:
        from asvbot.install.process import pytest_project

        return pytest_project.install(request, needs)
    from asvbot.install.process import asv_project

    return asv_project.install(request)


def main() -> None:
    request_file, result_file = map(Path, sys.argv[1:])
    gc.freeze()  # Or the exit would collect all that is imported.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGINT)
    request = InstallRequest.read(request_file)
    if not request.recipe.installs_nothing:
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(uv_program())])
    with logins.in_netrc():
        _install(request).model_copy(update={"preferred": request.preferred}).write(result_file)


if __name__ == "__main__":
    main()
